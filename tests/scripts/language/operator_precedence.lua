local one, two, three = 1, 2, 3
print(one + two * three, three - two - one, three * 4 // two % 4, 12 / two / three) --> 7	0	2	2.0
print(two ^ three ^ two, -two ^ two, two ^ -one, - -one, -three % two) --> 512.0	-4.0	0.5	1	1
print(one .. two + three, one + two .. three, one << two + one, one .. two == "12") --> 15	33	8	true
print(one | two & 4, one | two ~ three, one ~ three & two, ~one & three, 16 >> one >> two) --> 1	1	3	2	2
print(not one == two, not (one == two), one < two == true, one | two == three) --> false	true	true	true
print(nil and one or two, one or two and nil, #"abc" + one, -#"ab" * two) --> 2	1	4	-4
