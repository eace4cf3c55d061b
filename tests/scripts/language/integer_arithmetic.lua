-- Integers wrap around, and division rounds towards minus infinity. Operands are parameters, so nothing is folded.
local max, min = math.maxinteger, math.mininteger
local function all(a, b) return a + b, a - b, a * b, a // b, a % b end
print(all(7, 2)) --> 9	5	14	3	1
print(all(-7, 2)) --> -5	-9	-14	-4	1
print(all(7, -2)) --> 5	9	-14	-4	-1
print(all(-7, -2)) --> -9	-5	14	3	-1
print(all(-6, 3)) --> -3	-9	-18	-2	0
print(all(0, -5)) --> -5	5	0	0	0
print(all(max, 1)) --> -9223372036854775808	9223372036854775806	9223372036854775807	9223372036854775807	0
print(all(max, max)) --> -2	0	1	1	0
print(all(min, -1)) --> 9223372036854775807	-9223372036854775807	-9223372036854775808	-9223372036854775808	0
print(all(min, max)) --> -1	1	-9223372036854775808	-2	9223372036854775806
print(all(1, min)) --> -9223372036854775807	-9223372036854775807	-9223372036854775808	-1	-9223372036854775807
print(all(1 << 32, 1 << 32)) --> 8589934592	0	0	1	0

local function by_constants(a) return a // 1, a // -1, a // 4, a % 4, a // 3, a % 3, a % -3, a % -1 end
print(by_constants(13)) --> 13	-13	3	1	4	1	-2	0
print(by_constants(-13)) --> -13	13	-4	3	-5	2	-1	0
print(by_constants(min))
--> -9223372036854775808	-9223372036854775808	-2305843009213693952	0	-3074457345618258603	1	-2	0

local function small_constants(a) return a + 127, a + 128, a - 128, a - 129, 1 - a, 32768 * a, -a end
print(small_constants(5)) --> 132	133	-123	-124	-4	163840	-5
print(-min == min, math.abs(min) == min, max + 1 == min) --> true	true	true
