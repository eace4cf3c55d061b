print(setmetatable({ x = 1 }, { __tostring = function(self) return "point " .. self.x end })) --> point 1
print(("<%s>"):format(setmetatable({}, { __tostring = function() return "formatted" end }))) --> <formatted>
print(pcall(tostring, setmetatable({}, { __tostring = function() return {} end })))
--> false	'__tostring' must return a string

local named = setmetatable({}, { __name = "Widget" })
print(tostring(named):match("^(%a+): "), tostring({}):match("^(%a+): "), tostring(print):match("^(%a+): "))
--> Widget	table	function
print(pcall(load("local w = ... return w + 1", "=t"), named))
--> false	t:1: attempt to perform arithmetic on a Widget value (local 'w')
print(pcall(load("local w = ... return w < 1", "=t"), named)) --> false	t:1: attempt to compare Widget with number
print(pcall(load("string.rep(...)", "=t"), named))
--> false	t:1: bad argument #1 to 'rep' (string expected, got Widget)
