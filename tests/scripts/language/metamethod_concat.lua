-- Concatenation goes from the right, joining plain runs before it calls a handler.
local function show(v) return type(v) == "table" and "o" or math.type(v) and "#" .. v or v end
local o = setmetatable({}, { __concat = function(a, b) return "(" .. show(a) .. "+" .. show(b) .. ")" end })
print(o .. "a", "a" .. o, o .. o, 1 .. o, o .. 2.5, "" .. o) --> (o+a)	(a+o)	(o+o)	(#1+o)	(o+#2.5)	(+o)
print("a" .. "b" .. o .. "c" .. "d") --> ab(o+cd)
print(o .. 1 .. 2, o .. o .. o, (o .. "a") .. o) --> (o+12)	(o+(o+o))	((o+a)+o)

local absorbed = {}
local sponge = setmetatable({}, { __concat = function(a, b) absorbed[#absorbed + 1] = a return b end })
print("a" .. "b" .. 3 .. sponge == sponge, table.concat(absorbed, " ")) --> true	3 b a
