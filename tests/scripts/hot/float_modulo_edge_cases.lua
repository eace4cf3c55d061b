local function divide(a, b) return a // b, a % b end
local sum = 0.0
for i = 1, 4000 do
  local quotient, remainder = divide(i + 0.5, 4.0)
  sum = sum + quotient + remainder
end
print(sum) --> 2007000.0
print(divide(-5.5, 2.0)) --> -3.0	0.5
print(divide(5.5, -2.0)) --> -3.0	-0.5
print(divide(-4.0, 2.0)) --> -2.0	-0.0
print(divide(1e22, 7.0)) --> 1.4285714285714e+21	4.0
print(divide(1.0, 0.1)) --> 10.0	0.1
print(divide(-1.0, math.huge)) --> -0.0	inf
print((divide(1.0, 0.0))) --> inf
