-- The input is a task of its own, so that it may fail, or cancel itself. Later calls find it compiled with feedback.
local task = require "neap.task"
local chunk = assert(load(..., "=input", "b"))
for round = 1, 3 do
  local running = task.daemon(pcall, chunk, round, {}, "text")
  pcall(task.timeout, 1e6, running.join, running)
end
