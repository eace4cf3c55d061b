-- varies
local body = load([[
local kept = ...
local function inner() coroutine.yield() error(kept[1], 0) end
inner()]], "=body")
local thread = coroutine.create(body)
print(debug.getinfo(thread, 0), debug.traceback(thread)) --> nil	stack traceback:

coroutine.resume(thread, { "old" })
print(debug.getinfo(thread, 1, "l").currentline, debug.getinfo(thread, 3)) --> 2	nil
print(debug.setlocal(thread, 2, 1, { "new" })) --> kept
collectgarbage()
print(coroutine.resume(thread)) --> false	new
print(debug.traceback(thread, "failed"))
--> failed
--> stack traceback:
--> 	[C]: in function 'error'
--> 	body:2: in local 'inner'
--> 	body:3: in main chunk
coroutine.close(thread)
print(debug.getinfo(thread, 0), debug.traceback(thread, nil, 5)) --> nil	stack traceback:

local outer = coroutine.running()
coroutine.wrap(function() print(debug.getinfo(outer, 1, "S").what, (debug.getlocal(outer, 1, 2))) end)() --> main	thread
print(debug.traceback(print) == print, debug.traceback(12, 100) == "12\nstack traceback:") --> true	true
