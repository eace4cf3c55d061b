-- Huge tables grow in place, and are read and changed while their keys are still being moved.
-- skip: stress
local size, map = 33000, {}
local function key(i) return i % 2 == 0 and "key" .. i or i + 0.5 end
for i = 1, size do
  map[key(i)] = i
  if i > 16384 and i % 8 == 0 then
    assert(map[key(i // 3)] == i // 3 and map[key(i // 2 + 1)] == i // 2 + 1 and map["absent" .. i] == nil)
    map[key(i - 100)] = nil
    map[key(i - 100)] = i - 100
  end
end
local count, sum = 0, 0
for k, v in pairs(map) do
  assert(k == key(v) and map[k] == v)
  count, sum = count + 1, sum + v
end
print(count, sum) --> 33000	544516500

local list = {}
for i = 1, 600000 do list[i] = i end
print(#list, list[262144], list[524289], list[600001], list[1048576]) --> 600000	262144	524289	nil	nil
