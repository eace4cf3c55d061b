-- A float with an exact integer value is that integer as a key.
local t = { "one" }
t[2.0], t[2.5], t[2 ^ 53] = "two", "between", "large"
print(t[1.0], t[2], #t, t[2.5], t[1 << 53], t[(1 << 53) + 1]) --> one	two	2	between	large	nil
t[1.0] = "replaced"
print(t[1], rawget(t, 2.0)) --> replaced	two

local function stored_as(key) return (next({ [key] = true })) end
print(stored_as(3.0), stored_as(-0.0), stored_as(1e15), stored_as(-2 ^ 63))
--> 3	0	1000000000000000	-9223372036854775808
print(stored_as(2 ^ 63), stored_as(0.1), stored_as(-math.huge)) --> 9.2233720368548e+18	0.1	-inf

local edges = { [math.maxinteger] = "integer", [2 ^ 63] = "float" }
print(edges[math.maxinteger], edges[math.maxinteger + 0.0]) --> integer	float

local quarters = {}
for x = 0.25, 50, 0.25 do quarters[x] = x * 4 end
print(#quarters, quarters[50], quarters[49.75]) --> 50	200.0	199.0
