local task = require "neap.task"
-- fails: deadlock
-- varies
-- A timer left behind would put the deadlock off for an hour.

local ch = task.channel()
task.timeout(3600, task.yield)
pcall(task.timeout, 3600, error)
coroutine.resume(coroutine.create(task.timeout), 3600, error)
task.timeout(0, task.timeout, 3600, task.sleep, 3600)
task.spawn(ch.send, ch, 1)
task.select{ch, timeout = 3600}
for _, ending in ipairs{"cancel", "kill"} do
  local t = task.spawn(task.timeout, 3600, task.select, {ch, timeout = 3600})
  task.yield()
  t[ending](t)
end
print("waiting") --> waiting
ch:recv()
