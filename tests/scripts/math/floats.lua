print(math.sqrt(2), math.sin(1), math.cos(1), math.tan(1), math.exp(1)) --> 1.4142135623731	0.8414709848079	0.54030230586814	1.5574077246549	2.718281828459
print(math.asin(0.5), math.acos(0.5), math.atan(1), math.atan(-1, -1), math.deg(1), math.rad(90)) --> 0.5235987755983	1.0471975511966	0.78539816339745	-2.3561944901923	57.295779513082	1.5707963267949
print(math.log(10), math.log(2 ^ 29, 2) == 29, math.log(1000, 10) == 3, math.log(81, 3), math.log(0)) --> 2.302585092994	true	true	4.0	-inf
print(math.cosh(1), math.sinh(1), math.tanh(1), math.log10(50), math.pow(2, 10), math.atan2(1, 2)) --> 1.5430806348152	1.1752011936438	0.76159415595576	1.698970004336	1024.0	0.46364760900081
print(math.ldexp(0.75, 4), math.ldexp(1, -1074), math.frexp(5e-324)) --> 12.0	4.9406564584125e-324	0.5	-1073
print(pcall(math.sqrt, "x")) --> false	bad argument #1 to 'math.sqrt' (number expected, got string)
