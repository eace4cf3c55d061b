local text = utf8.char(97, 0xe9, 0x20ac, 0x1f600)
print(text, #text, utf8.codepoint(text, 1, -1)) --> aé€😀	10	97	233	8364	128512
for at, code in utf8.codes(text) do print(at, code) end
--> 1	97
--> 2	233
--> 4	8364
--> 7	128512
print(utf8.char(0x7fffffff):byte(1, -1)) --> 253	191	191	191	191	191
print(select(2, text:gsub(utf8.charpattern, ""))) --> 4
print(pcall(utf8.char, -1)) --> false	bad argument #1 to 'utf8.char' (value out of range)
print(pcall(utf8.codepoint, text, 3)) --> false	invalid UTF-8 code
print(pcall(utf8.codepoint, text, 11)) --> false	bad argument #3 to 'utf8.codepoint' (out of bounds)
