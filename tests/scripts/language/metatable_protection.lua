local locked = setmetatable({}, { __metatable = "locked", __index = { works = true } })
print(getmetatable(locked), locked.works, getmetatable(setmetatable({}, { __metatable = false })))
--> locked	true	false
print(pcall(setmetatable, locked, {})) --> false	cannot change a protected metatable
print(pcall(setmetatable, locked, nil)) --> false	cannot change a protected metatable
print(getmetatable({}), getmetatable(1), getmetatable(nil), getmetatable(print), getmetatable("").__index == string)
--> nil	nil	nil	nil	true
print(pcall(load("setmetatable(1, {})", "=t")))
--> false	t:1: bad argument #1 to 'setmetatable' (table expected, got number)
