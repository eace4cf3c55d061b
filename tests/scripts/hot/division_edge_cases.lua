local min = math.mininteger
local function divide(a, b) return a // b, a % b end
local function by_constants(a) return a // 8, a % 8, a // 7, a % 7, a // -2, a % -2 end
local sum = 0
for i = 1, 4000 do
  local quotient, remainder = divide(i * 13, i % 9 + 1)
  local a, b, c, d, e, f = by_constants(i)
  sum = sum + quotient + remainder + a + b + c + d + e + f
end
print(sum) --> 30875354
print(divide(-7, 2)) --> -4	1
print(divide(7, -2)) --> -4	-1
print(divide(min, -1)) --> -9223372036854775808	0
print(divide(1 << 40, 3)) --> 366503875925	1
print(by_constants(-9)) --> -2	7	-2	5	4	-1
print(by_constants(min)) --> -1152921504606846976	0	-1317624576693539402	6	4611686018427387904	0
print(select(2, pcall(divide, 1, 0)):match("attempt.*")) --> attempt to divide by zero
print(divide(-7.5, 2)) --> -4.0	0.5
