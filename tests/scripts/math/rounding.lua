print(math.floor(2.5), math.floor(-2.5), math.ceil(2.5), math.ceil(-0.5), math.floor("3.7"), math.floor(7)) --> 2	-3	3	0	3	7
print(math.floor(2 ^ 62), math.ceil(-2 ^ 63), math.floor(2 ^ 63), math.ceil(-math.huge)) --> 4611686018427387904	-9223372036854775808	9.2233720368548e+18	-inf
print(math.modf(-3.25)) --> -3	-0.25
print(math.modf(5)) --> 5	0.0
print(math.modf(math.huge)) --> inf	0.0
print(math.modf(-0.0)) --> 0	0.0
print(math.abs(math.mininteger), math.abs(-0.0), math.abs("-2")) --> -9223372036854775808	0.0	2.0
print(math.fmod(-7, 2), math.fmod(7, -2.0), math.fmod(math.mininteger, -1), pcall(math.fmod, 1, 0)) --> -1	1.0	0	false	bad argument #2 to 'math.fmod' (zero)
print(math.tointeger(3.0), math.tointeger(3.5), math.tointeger({}), pcall(math.tointeger)) --> 3	nil	nil	false	bad argument #1 to 'math.tointeger' (value expected)
print(math.type(1), math.type(1.0), math.type("1"), math.ult(1, -1), math.ult(-1, 1)) --> integer	float	nil	true	false
