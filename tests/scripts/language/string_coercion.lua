-- Arithmetic converts strings, through the string metatable. Comparison and indexing never do.
local function all(a, b) return a + b, a - b, a * b, a / b, a // b, a % b, a ^ b, -a end
print(all("7", "2")) --> 9	5	14	3.5	3	1	49.0	-7
print(all("7.0", 2)) --> 9.0	5.0	14.0	3.5	3.0	1.0	49.0	-7.0
print(all(7, " 0x2 ")) --> 9	5	14	3.5	3	1	49.0	-7
print("1" == 1, ({ "one" })["1"], (pcall(function() return "1" < 2 end))) --> false	nil	false
print(pcall(load("return 'ten' + 1", "=t"))) --> false	t:1: attempt to add a 'string' with a 'number'
print(pcall(load("return '10' + {}", "=t"))) --> false	t:1: attempt to add a 'string' with a 'table'
print("10" + setmetatable({}, { __add = function(a) return "other operand got " .. type(a) end }))
--> other operand got string
print(("ab"):rep("2"), string.len(1234), math.floor("3.7"), string.rep(1, 3.0)) --> abab	4	3	111

getmetatable("").__add = function(a, b) return a .. b end
local one = "1"
print(one + "2", 3 + one, one * 2) --> 12	31	2
