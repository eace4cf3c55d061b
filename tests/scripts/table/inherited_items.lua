-- A hole in an object is filled from its `__index`.
local function holed() return setmetatable({ 5, nil, 1, 3 }, { __index = { [2] = 4 } }) end
print(table.unpack(holed())) --> 5	4	1	3
print(table.concat(holed(), ",")) --> 5,4,1,3
print(table.unpack(table.move(holed(), 1, 4, 1, {}))) --> 5	4	1	3
local t = holed()
table.sort(t)
print(table.unpack(t)) --> 1	3	4	5
t = holed()
print(table.remove(t, 1), rawget(t, 1)) --> 5	4
