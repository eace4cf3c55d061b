local function get(t, i) return t[i] end
local function put(t, i, v) t[i] = v end
local list = {}
for i = 1, 4000 do put(list, #list + 1, i) end
local function total(first, last)
  local sum = 0
  for i = first, last do sum = sum + (get(list, i) or 1000000) end
  return sum
end
print(total(1, 4000), total(-1, 4002)) --> 8002000	12002000
for i = 100, 4000, 100 do put(list, i, nil) end
print(total(1, 4000)) --> 47920000
put(list, 0, 7) put(list, 100000, 8) put(list, 2.0, 0.5) put(list, 2.5, 9) put(list, "1", 10)
print(total(0, 3), get(list, 100000), get(list, 2.5), get(list, "1"), get(list, (1 << 32) + 1))
--> 11.5	8	9	10	nil
print(get(list, math.mininteger), get(list, nil), (pcall(put, list, nil, 1)), (pcall(put, list, 0 / 0, 1)))
--> nil	nil	false	false
setmetatable(list, { __index = function() return 0 end, __newindex = function() end })
put(list, 100, 5)
print(total(1, 4000)) --> 7919998.5
