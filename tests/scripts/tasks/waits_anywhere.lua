local task = require "neap.task"

local ch = task.channel()
task.daemon(function() for i = 1, math.maxinteger do ch:send(i) end end)
local function take() return (ch:recv()) end

print(setmetatable({}, {__index = take}).x) --> 1
print(pcall(take)) --> true	2
print(select(2, xpcall(error, take))) --> 3
local generate = coroutine.wrap(function(...)
  coroutine.yield(coroutine.wrap(take)(), ...)
  return take()
end)
print(generate("x")) --> 4	x
print(generate()) --> 5
print((function(...) return take(), ... end)("a", "b")) --> 6	a	b
print(task.spawn(function(...) return pcall(function(...) return take(), ... end, ...) end, "c"):join()) --> true	7	c
