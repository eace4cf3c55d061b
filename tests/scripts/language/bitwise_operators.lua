local function all(a, b) return a & b, a | b, a ~ b, ~a end
print(all(0xF0, 0x3C)) --> 48	252	204	-241
print(all(-1, 5)) --> 5	-1	-6	0
print(all(12.0, 10.0)) --> 8	14	6	-13

-- Shifts are logical, reverse for a negative count, and give zero from 64 on.
local function shift(a, n) return a << n, a >> n end
print(shift(1, 0)) --> 1	1
print(shift(1, 63)) --> -9223372036854775808	0
print(shift(-1, 1)) --> -2	9223372036854775807
print(shift(-1, 63)) --> -9223372036854775808	1
print(shift(-1, 64)) --> 0	0
print(shift(-1, -64)) --> 0	0
print(shift(256, -4)) --> 16	4096
print(shift(5, math.mininteger)) --> 0	0
print(shift(5, math.maxinteger)) --> 0	0
print(shift(5, 1 << 32)) --> 0	0

local n = -8
print(n >> 60, n << 2, n >> -2, n << 64, n >> 64, 1 << -n, 1024 >> n, -2 ^ 63 | 0)
--> 15	-32	-32	0	0	256	262144	-9223372036854775808
