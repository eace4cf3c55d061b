local base = { inherited = "base", shadowed = "base" }
local middle = setmetatable({ shadowed = "middle" }, { __index = base })
local object = setmetatable({ own = false }, { __index = middle })
base.own = "hidden by false"
print(object.own, object.shadowed, object.inherited, object.missing, rawget(object, "shadowed"))
--> false	middle	base	nil	nil

-- A function gets the table on which the search failed last, and its results are cut to one.
setmetatable(base, { __index = function(t, key) return t == base and key, "dropped" end })
print(object.name, object[1], object[2.5], object[true], object[nil]) --> name	1	2.5	true	nil

local holes = setmetatable({ 1, nil, 3 }, { __index = function(_, i) return -i end })
print(holes[1], holes[2], holes[3], holes[4]) --> 1	-2	3	-4

-- The handler is looked up raw, and may be any value that can be indexed.
print(setmetatable({}, setmetatable({}, { __index = { __index = base } })).inherited) --> nil
print(setmetatable({}, { __index = "text" }).len == string.len) --> true

local chain = { deep = "found" }
for _ = 1, 100 do chain = setmetatable({}, { __index = chain }) end
print(chain.deep) --> found

local loop = {}
setmetatable(loop, { __index = loop })
print(pcall(load("return (...).x", "=t"), loop)) --> false	t:1: '__index' chain too long; possible loop
print(pcall(load("return (...).x", "=t"), setmetatable({}, { __index = 5 })))
--> false	t:1: attempt to index a number value
