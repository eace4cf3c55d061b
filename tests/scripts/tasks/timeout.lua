local task = require "neap.task"
-- interleaves
-- flags: --clock virtual

print(task.timeout(1, function(...) return ... end, "a", "b")) --> true	a	b
print(task.timeout(1, task.sleep, 2)) --> false	timeout
print(task.timeout(1e-5, function() while true do end end)) --> false	timeout
print(pcall(task.timeout, 1, error, "other", 0)) --> false	other
print(task.timeout(5, task.timeout, 1, task.sleep, 9)) --> true	false	timeout
print(task.timeout(1, task.timeout, 5, task.sleep, 9)) --> false	timeout
print(task.timeout(1, pcall, task.sleep, 9)) --> false	timeout
print(task.timeout(1, coroutine.wrap(task.sleep), 9)) --> false	timeout
print(task.shield(task.timeout, 1, task.sleep, 9)) --> false	timeout
print(task.timeout(1, function()
  task.shield(task.sleep, 2)
  task.sleep(9)
end)) --> false	timeout
print(task.now() // 1) --> 8.0

local generate = coroutine.wrap(function() return task.timeout(1, coroutine.yield, "yielded") end)
print(generate(), generate("resumed")) --> yielded	true	resumed

-- The handler sees where the error was raised.
print(xpcall(task.timeout, function() return debug.getinfo(2, "l").currentline end, 1, function()
  return #nil
end)) --> false	25
