-- Long enough to be compiled in several steps.
local body = "local x = 0\n" .. ("x = x + 1\n"):rep(1000)
print(load(body .. "return x, y", "=long", "t", { y = 2 })()) --> 1000	2
print(load(body .. "return return", "=long")) --> nil	long:1002: unexpected symbol near 'return'
print(load("?" .. body, "=long")) --> nil	long:1: unexpected symbol near '?'
print(#load("return '" .. ("a"):rep(10000) .. "'")()) --> 10000
