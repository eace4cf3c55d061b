print(assert(1, nil, 3)) --> 1	nil	3
print(pcall(assert)) --> false	bad argument #1 to 'assert' (value expected)
print(pcall(assert, nil)) --> false	assertion failed!
print(pcall(assert, false, nil)) --> false	nil
print(pcall(function() assert(false, "mine") end)) --> false	assert.lua:5: mine
local object = {}
print(select(2, pcall(assert, false, object, 1)) == object) --> true
