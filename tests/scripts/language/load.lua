print(load("return 1 + 1")(), select("#", load("")())) --> 2	0

local pieces, index = { "ret", "urn 'pie", "ces', 1", "0" }, 0
print(load(function() index = index + 1 return pieces[index] end)()) --> pieces	10
print(load("return 1", "=t", "b")) --> nil	attempt to load a text chunk (mode is 'b')

local function position(name) return (select(2, pcall(load("error('x')", name)))) end
print(position("=plain")) --> plain:1: x
print(position("@file.lua")) --> file.lua:1: x
print(position(nil)) --> [string "error('x')"]:1: x
print(position("two\nlines")) --> [string "two..."]:1: x

local chunk = load("local n = 0 return function() n = n + 1 return n end")
local first, second = chunk(), chunk()
print(first(), first(), second()) --> 1	2	1
