local c = require "probe"
print(c.access {})
print(c.access(setmetatable({}, { __index = function(_, key) return key end, __newindex = function(_, ...) print(...) end })))
print(pcall(c.access, 1))
local meta = {}
local copy = c.copy(setmetatable({ 1, 2, a = 3, [2.5] = 4 }, meta))
print(copy[1], copy[2], copy.a, copy[2.5], getmetatable(copy) == meta)

for _, event in ipairs { "add", "unm", "bnot", "concat", "eq", "lt", "len", "tostring" } do
  meta["__" .. event] = function() return event == "len" and 4 or event end
end
meta.__name = "Thing"
for operator = 0, 11 do print(c.arith(operator, 13, 2), pcall(c.arith, operator, copy, 2.5)) end
print(c.arith(12, 5), c.arith(13, 5), c.arith(12, copy), c.arith(0, "1", 2))
print(c.compare(1, 1.0), c.compare("a", "b"), c.compare(copy, c.copy(copy)), pcall(c.compare, 1, "a"))
print(c.length("abc"), c.length(copy), pcall(c.length, setmetatable({}, { __len = function() return "x" end })))
print(c.concat(), c.concat(true), c.concat("a", 1, 2.5), c.concat("a", "b", copy, "c", "d"), pcall(c.concat, "a", {}))
print(c.display(copy))
print(c.display(nil), c.display(1.0), pcall(c.display, setmetatable({}, { __tostring = next })))
local a, b, d, e, none, globals, main = c.references()
print(a, b, d, e, none, globals == _G, main == coroutine.running())

local counters, nothing = c.counters(10)
print(counters.a(), counters.a(), counters.later, nothing == c.nothing, counters.b())
