-- varies
local t = {}
for i = 1, 20 do t[{}], t[("long key "):rep(8) .. i] = i, i end
local visits = 0
for key in pairs(t) do
  t[key], visits = nil, visits + 1
  collectgarbage()
end
print(visits, next(t)) --> 40	nil

-- Entries of a weak table vanish mid-traversal; the live ones are each visited once.
local weak, kept, doomed = setmetatable({}, { __mode = "k" }), {}, {}
for i = 1, 20 do
  kept[i], doomed[i] = {}, {}
  weak[kept[i]], weak[doomed[i]] = i, 0
end
local sum = 0
for _, value in pairs(weak) do
  sum, doomed = sum + value, nil
  collectgarbage()
end
print(sum) --> 210
