-- The input is a task of its own, so that it may fail, or cancel itself. Later calls find it compiled with feedback.
-- It may also change any global or module.
local task = require "neap.task"
local chunk, pcall, daemon, timeout = assert(load(..., "=input", "b")), pcall, task.daemon, task.timeout
for round = 1, 3 do
  local running = daemon(pcall, chunk, round, {}, "text")
  pcall(timeout, 1e6, function() running:join() end)
end
