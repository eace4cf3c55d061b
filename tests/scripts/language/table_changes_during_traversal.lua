local function mixed(size)
  local t = { x = 1, y = 2 }
  for i = 1, size do t[i], t["key" .. i], t[i + 0.5] = i, i, i end
  return t
end

for _, size in ipairs { 0, 3, 100 } do
  local t, visits, sum = mixed(size), 0, 0
  for key, value in pairs(t) do t[key] = value * 2 end
  for key, value in pairs(t) do
    t[key] = nil
    visits, sum = visits + 1, sum + value
  end
  print(visits, sum, next(t))
  --> 2	6	nil
  --> 11	42	nil
  --> 302	30306	nil
end

-- Keys cleared ahead of the traversal are not visited.
local t, visits = mixed(20), 0
for _ in pairs(t) do
  visits = visits + 1
  for other in pairs(t) do t[other] = nil end
end
print(visits) --> 1

-- `next` goes on from a key that has just been cleared.
t, visits = mixed(20), 0
local key = next(t)
while key do
  t[key], visits = nil, visits + 1
  key = next(t, key)
end
print(visits) --> 62

t, visits = mixed(100), 0
while next(t) do t[next(t)], visits = nil, visits + 1 end
print(visits) --> 302
print(pcall(next, { a = 1 }, "never a key")) --> false	invalid key to 'next'
