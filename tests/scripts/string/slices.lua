local s = "Hello"
print(s:sub(2, -2), s:sub(-3), s:sub(0), s:sub(4, 2) == "", s:sub(math.mininteger, math.maxinteger)) --> ell	llo	Hello	true	Hello
print(s:byte(), s:byte(-1), select("#", s:byte(9)), s:byte(2, 3)) --> 72	111	0	101	108
print(s:upper(), s:lower(), s:reverse(), s:len(), string.char(72, 105), string.len(1234)) --> HELLO	hello	olleH	5	Hi	4
print(s:rep(2, ", "), ("ab"):rep(3), s:rep(-1) == "") --> Hello, Hello	ababab	true
print(pcall(string.char, 256)) --> false	bad argument #1 to 'string.char' (value out of range)
print(pcall(string.rep, "ab", 1 << 30)) --> false	resulting string too large
