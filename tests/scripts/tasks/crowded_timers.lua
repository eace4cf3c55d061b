-- flags: --clock virtual
-- skip: stress
-- Many sleepers to a tick, in many ticks, with some of them cancelled.
local task = require "neap.task"
local woken, last, sleepers = 0, 0, {}
for index = 1, 1500 do
  local delay = 1 + index * 7 % 30
  sleepers[index] = task.spawn(function()
    local due = task.now() + delay
    task.sleep(delay)
    assert(task.now() >= due and due >= last)
    woken, last = woken + 1, due
  end)
end
task.sleep(0.5)
for index = 1, 1500, 4 do sleepers[index]:cancel() end
task.sleep(31)
print(woken) --> 1125
