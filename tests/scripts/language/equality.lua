print(1 == 1.0, "1" == 1, nil == false, 0 == false, "" == nil, true == true, "a" ~= "a")
--> true	false	false	false	false	true	false
local t, co = {}, coroutine.create(print)
print(t == t, t == {}, co == co, co == coroutine.create(print), print == print, print == type)
--> true	false	true	false	true	false

local function capture(x) return function() return x end end
local f = capture(1)
print(f == f, f == capture(1)) --> true	false

local function against_constants(v) return v == nil, v == false, v == true, v == 1, v == 1.0, v == "1", v ~= 0 end
print(against_constants(nil)) --> true	false	false	false	false	false	true
print(against_constants(false)) --> false	true	false	false	false	false	true
print(against_constants(1)) --> false	false	false	true	true	false	true
print(against_constants(1.0)) --> false	false	false	true	true	false	true
print(against_constants("1")) --> false	false	false	false	false	true	true
print(against_constants(t)) --> false	false	false	false	false	false	true
