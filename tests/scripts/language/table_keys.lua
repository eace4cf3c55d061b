local f, co, object = function() end, coroutine.create(print), {}
local keys = { true, false, 0, -1, 1, 0.5, "1", "", "a\0", "a", f, print, co, object, math.huge, math.mininteger }
local t = {}
for i, key in ipairs(keys) do t[key] = i end
for i, key in ipairs(keys) do assert(t[key] == i) end
local count = 0
for key, i in pairs(t) do
  assert(keys[i] == key)
  count = count + 1
end
print(count, t[{}], t[nil], t[2], t.b) --> 16	nil	nil	nil	nil

for _, key in ipairs(keys) do t[key] = nil end
print(next(t)) --> nil
print(pcall(rawset, t, nil, 1)) --> false	table index is nil
