local first, second = 1, 2
local function get() return first end
local function both() return first, second end

print(debug.getupvalue(both, 2)) --> second	2
print(select("#", debug.getupvalue(both, 3)), select("#", debug.setupvalue(both, 0, 1))) --> 0	0
print(debug.setupvalue(get, 1, 10), first) --> first	10
print(debug.upvalueid(get, 1) == debug.upvalueid(both, 1), debug.upvalueid(get, 1) == debug.upvalueid(both, 2)) --> true	false
print(type(debug.upvalueid(get, 1)), debug.upvalueid(get, 2)) --> userdata	nil

local total = 0
for turn = 1, 50 do
  if turn == 40 then debug.upvaluejoin(get, 1, both, 2) end
  total = total + get()
end
print(total, debug.upvalueid(get, 1) == debug.upvalueid(both, 2)) --> 412	true

local wrapped = coroutine.wrap(print)
print(debug.getupvalue(wrapped, 1) == "") --> true
print(pcall(debug.upvaluejoin, get, 2, both, 1)) --> false	bad argument #2 to 'debug.upvaluejoin' (invalid upvalue index)
print(pcall(debug.upvaluejoin, get, 1, wrapped, 1)) --> false	bad argument #3 to 'debug.upvaluejoin' (Lua function expected)
print(pcall(debug.upvaluejoin, wrapped, 1, get, 1)) --> false	bad argument #1 to 'debug.upvaluejoin' (Lua function expected)
