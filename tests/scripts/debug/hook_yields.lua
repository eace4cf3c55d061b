-- Stock Lua refuses to yield from a hook.
local thread = coroutine.create(load("local a = 1\nlocal b = { select(2, 'x', a, ...) }\nreturn #b"))
debug.sethook(thread, function(_, line) coroutine.yield(line) end, "l")
print(coroutine.resume(thread, "y")) --> true	1
print(coroutine.resume(thread)) --> true	2
print(debug.getlocal(thread, 2, 1)) --> a	1
print(coroutine.resume(thread)) --> true	3
print(coroutine.resume(thread)) --> true	2
print(coroutine.status(thread)) --> dead
