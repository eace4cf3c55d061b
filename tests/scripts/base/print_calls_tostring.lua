local function shown(result) return setmetatable({}, { __tostring = function() return coroutine.yield(result) end }) end
local run = coroutine.wrap(print)
run(run(run(1, shown("a"), nil, shown(2.5), true))) --> 1	a	nil	2.5	true
print(pcall(print, setmetatable({}, { __tostring = function() end }))) --> false	'__tostring' must return a string
local named = setmetatable({}, { __name = "Point" })
print(tostring(named) == ("Point: %p"):format(named)) --> true
