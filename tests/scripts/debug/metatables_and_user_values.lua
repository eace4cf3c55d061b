local guarded = setmetatable({}, { __metatable = "hidden" })
print(type(debug.getmetatable(guarded)), debug.setmetatable(guarded, nil) == guarded, getmetatable(guarded)) --> table	true	nil

debug.setmetatable(1, { __index = function(number, key) return number + key end })
print((2)[3], (0.5)[1]) --> 5	1.5
debug.setmetatable(1.5, nil)
print(debug.getmetatable(1)) --> nil
print(pcall(debug.setmetatable, {})) --> false	bad argument #2 to 'debug.setmetatable' (nil or table expected, got no value)

print(debug.getuservalue({}), debug.getuservalue(io.stdin, 10), debug.setuservalue(io.stdin, 1, 10)) --> nil	nil	nil
print(pcall(debug.setuservalue, {}, 1)) --> false	bad argument #1 to 'debug.setuservalue' (userdata expected, got table)
print(debug.getregistry()[1] == coroutine.running(), debug.getregistry()[2] == _G) --> true	true
