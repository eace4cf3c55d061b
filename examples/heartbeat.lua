-- Endless loops cannot hold up a heartbeat, and tasks are cheap.
local task = require "neap.task"

local spinners = {}
for i = 1, 4 do
  spinners[i] = task.spawn(function() while true do end end)
end

local start = task.now()
for beat = 1, 5 do
  local due = start + beat / 10
  task.sleep(due - task.now())
  print(("beat %d, %.2f ms late"):format(beat, (task.now() - due) * 1e3))
end
for _, spinner in ipairs(spinners) do spinner:cancel() end

local function square(n) return n * n end
local tasks, sum = {}, 0
start = task.now()
for n = 1, 1000000 do tasks[n] = task.spawn(square, n) end
for n = 1, #tasks do sum = sum + tasks[n]:join() end
print(("%d tasks added up to %d in %.0f ms"):format(#tasks, sum, (task.now() - start) * 1e3))
