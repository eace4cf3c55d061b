print("10" + 1, "0x10" * " 2 ", "7" // 2.0, "7" % "4", 2 ^ "3", -"1e1", "1" / "4") --> 11	32	3.0	3	8.0	-10.0	0.25
print("x" + setmetatable({}, { __add = function(a) return a .. " and a table" end })) --> x and a table
local add = getmetatable("").__add
print(pcall(add, "x", 1)) --> false	attempt to add a 'string' with a 'number'
print(pcall(add, "1", {})) --> false	attempt to add a 'string' with a 'table'
print(pcall(getmetatable("").__mod, "1", "0")) --> false	attempt to perform 'n%0'
