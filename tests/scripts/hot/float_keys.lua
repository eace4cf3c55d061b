local function get(list, key) return list[key] end
local function set(list, key, value) list[key] = value end

local list, sum = { 1, 2, 3, 4 }, 0
for i = 1, 60 do
  local key = i % 4 + 1.0
  set(list, key, get(list, key) + 1)
  sum = sum + get(list, key)
end
print(sum, table.unpack(list)) --> 630	16	17	18	19

set(list, 2.5, "between")
set(list, 5.0, "next")
set(list, -0.0, "zero")
set(list, 2 ^ 63, "beyond")
print(get(list, 2.5), list[2], list[5], #list, list[0]) --> between	17	next	5	zero
print(get(list, 2 ^ 63), list[math.maxinteger], get(list, 0 / 0), get(list, 1 / 0)) --> beyond	nil	nil	nil
print(pcall(set, list, 0 / 0, 1)) --> false	float_keys.lua:2: table index is NaN
set(list, 5.0, nil)
print(#list, get(list, 3), get(list, "n")) --> 4	18	nil

local watched = setmetatable({ 1, nil, 3 }, {
  __index = function(_, key) return math.type(key) end,
  __newindex = function(_, key) print("new", key) end,
})
print(get(watched, 2.0), get(watched, 3.0)) --> float	3
set(watched, 2.0, true) --> new	2.0
