local text = "a\u{e9}\u{20ac}z"
print(utf8.len(text), utf8.len(text, 4), utf8.len(text, 1, 2), utf8.len(text, 8)) --> 4	2	2	0
print(utf8.offset(text, 3), utf8.offset(text, 5), utf8.offset(text, 6), utf8.offset(text, -2), utf8.offset(text, 0, 6)) --> 4	8	nil	4	4
local long = text:rep(3000)
print(utf8.len(long), utf8.offset(long, 11999), utf8.offset(long, -11999)) --> 12000	20997	2
print(pcall(utf8.offset, text, 1, 3)) --> false	initial position is a continuation byte
print(pcall(utf8.len, text, 9)) --> false	bad argument #2 to 'utf8.len' (initial position out of bounds)
