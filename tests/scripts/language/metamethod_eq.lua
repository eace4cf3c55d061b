-- __eq runs only for two different tables, and its result becomes a boolean.
local calls = 0
local meta = { __eq = function(a, b) calls = calls + 1 return a.id == b.id and "yes" or nil end }
local function new(id) return setmetatable({ id = id }, meta) end
local a = new(1)
print(a == new(1), a ~= new(1), a == new(2), a ~= new(2), calls) --> true	false	false	true	4
print(a == a, a == 1, a == nil, a == "a", rawequal(a, new(1)), ({ [a] = true })[new(1)], calls)
--> true	false	false	false	false	nil	4
print(a == { id = 1 }, { id = 1 } == a, calls) --> true	true	6

local never = setmetatable({ id = 1 }, { __eq = function() return false end })
print(never == a, a == never, never == never) --> false	true	true
