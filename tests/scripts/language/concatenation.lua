local a, b, n, x = "a", "b", 1, 2.5
print(a .. b, a .. n, n .. x, a .. "" .. b .. n .. x .. a, #("" .. "")) --> ab	a1	12.5	ab12.5a	0
print((a .. b) .. (b .. a), a .. n + 1, a .. (n > 0 and b or a) .. a, #("a\0" .. "\0b")) --> abba	a2	aba	4
a = b .. a .. a
print(a) --> baa

local text = ""
for i = 1, 200 do text = text .. i .. "," end
print(#text, text:sub(1, 10), text:sub(-8)) --> 692	1,2,3,4,5,	199,200,
print(#load("local s = ... return s" .. (" .. s"):rep(100))("xy")) --> 202
