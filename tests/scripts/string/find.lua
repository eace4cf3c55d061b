print(("a.b"):find(".", 1, true)) --> 2	2
print(("f(x)"):find(")")) --> 4	4
print(("abc"):find("", 4), ("abc"):find("", 5)) --> 4	nil
print(("aXaYaZaWaVab"):find("ab")) --> 11	12
print(("key = 12"):find("(%w+)%s*=%s*()(%d+)")) --> 1	8	key	7	12
print(("abab"):find("^ab", 3), ("abab"):find("^ab", 2)) --> 3	nil
local needle = ("a"):rep(300) .. "b"
print((("a"):rep(400) .. "b"):find(needle, 1, true)) --> 101	401
