local function clear(list, at) list[at] = nil return #list end
local function pop(list) return table.remove(list) end
local sum = 0
for _ = 1, 500 do
  local list = { 1, 2, 3, 4 }
  sum = sum + clear(list, 4) + pop(list) + clear(list, 2) + pop(list) + #list
end
print(sum) --> 4000
local holed = { 1, 2, 3, 4 }
clear(holed, 3)
print(clear(holed, 4), clear(holed, 9), pop(holed), pop(holed), pop(holed), next(holed)) --> 2	2	2	1	nil	nil
clear(setmetatable({ nil, 2 }, { __newindex = function(_, key) print("absent", key) end }), 1) --> absent	1
