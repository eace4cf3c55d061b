-- A seed gives stock Lua's numbers.
print(math.randomseed(42, -7)) --> 42	-7
print(math.random(), math.random(0), math.random(6), math.random(-1000, 1000), math.random(3, 3)) --> 0.33047669553495	3134794042586762670	1	-940	3
print(math.random(math.mininteger, math.maxinteger), math.random((1 << 40) + 1), math.random(5)) --> 8845298336706602847	361262249349	1
print(pcall(math.random, 2, 1)) --> false	bad argument #1 to 'math.random' (interval is empty)
print(pcall(math.random, 1, 2, 3)) --> false	wrong number of arguments

local a, b = math.randomseed()
local first = math.random(0)
math.randomseed(a, b)
print(math.random(0) == first) --> true
