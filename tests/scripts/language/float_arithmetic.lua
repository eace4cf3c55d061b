local huge = math.huge
local function all(a, b) return a + b, a - b, a * b, a / b, a // b, a % b end
print(all(7.5, 2)) --> 9.5	5.5	15.0	3.75	3.0	1.5
print(all(-7.5, 2)) --> -5.5	-9.5	-15.0	-3.75	-4.0	0.5
print(all(7.5, -2)) --> 5.5	9.5	-15.0	-3.75	-4.0	-0.5
print(all(-7, -2.0)) --> -9.0	-5.0	14.0	3.5	3.0	-1.0
print(all(6, 3.0)) --> 9.0	3.0	18.0	2.0	2.0	0.0
print(all(5, huge)) --> inf	-inf	inf	0.0	0.0	5.0
print(all(-5, huge)) --> inf	-inf	-inf	-0.0	-0.0	inf
print(all(5, -huge)) --> -inf	inf	-inf	-0.0	-0.0	-inf
print(all(1e308, 1e-308)) --> 1e+308	1e+308	1.0	inf	inf	3.4984455462456e-309

-- / and ^ give floats whatever their operands.
local function divide_and_raise(a, b) return a / b, a ^ b end
print(divide_and_raise(4, 2)) --> 2.0	16.0
print(divide_and_raise(2, -1)) --> -2.0	0.5
print(divide_and_raise(9, 0.5)) --> 18.0	3.0
print(divide_and_raise(2, 1024)) --> 0.001953125	inf
print(0 ^ 0, (-2) ^ 3, 2 ^ -1074 > 0, 2 ^ -1075 > 0) --> 1.0	-8.0	true	false

-- An integer is rounded to a float before mixed arithmetic.
local odd = (1 << 53) + 1
print(odd + 0.0 == 2 ^ 53, odd - 1.0 == 2 ^ 53 - 1, math.maxinteger + 0.0 == 2 ^ 63) --> true	true	true
print(0.1 + 0.2 == 0.3, 1e17 % 3, 2 ^ 70 % 1000, -1e-300 % 1) --> false	1.0	424.0	1.0
