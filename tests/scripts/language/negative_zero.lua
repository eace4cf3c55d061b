local zero, integer_zero = 0.0, 0
local negative = -zero
print(negative, -0.0, 0.0, -0, -integer_zero) --> -0.0	-0.0	0.0	0	0
print(negative == zero, negative < zero, negative <= zero, negative == 0) --> true	false	true	true
print(1 / negative, 1 / zero) --> -inf	inf
print(negative + 0, negative + 0.0, negative - 0.0, negative * 1, zero * -1, 0 - zero, negative + negative)
--> 0.0	0.0	-0.0	-0.0	-0.0	0.0	-0.0
print(negative - integer_zero, negative - 0) --> -0.0	-0.0
print(-4.0 % 2, 4.0 % -2, negative // 1, math.abs(negative), math.sqrt(negative)) --> -0.0	0.0	-0.0	0.0	-0.0
print(math.floor(negative), math.ceil(-0.5), negative | 0) --> 0	0	0
local t = { [0] = "one key" }
print(t[negative], t[zero]) --> one key	one key
