print(math.max(1, 2.5), math.min(1, 2.5), math.max(1, 1.0), math.min(1.0, 1), math.max(4)) --> 2.5	1	1	1.0	4
print(math.max(math.maxinteger, 2 ^ 63), math.min(3, 1, 2), math.max("a", "c", "b")) --> 9.2233720368548e+18	1	c
print(pcall(math.max)) --> false	bad argument #1 to 'math.max' (value expected)
print(pcall(math.min, 1, "x")) --> false	attempt to compare string with number
local ordered = { __lt = function(a, b) return a[1] < b[1] end }
local boxes = {}
for i = 1, 40 do boxes[i] = setmetatable({ i * 17 % 41 }, ordered) end
print(math.max(table.unpack(boxes))[1], math.min(table.unpack(boxes))[1]) --> 40	1
