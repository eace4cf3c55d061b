-- varies
-- flags: --clock real --slice 10000
-- Sleeps that begin within a microsecond share a reading of the clock.
local task = require "neap.task"

local woken, is_early, sleepers = {}, false, {}
for i = 1, 300 do
  sleepers[i] = task.spawn(function()
    local start = task.now()
    task.sleep(0.002)
    is_early = is_early or task.now() - start < 0.002
    woken[#woken + 1] = i
  end)
end
for i, sleeper in ipairs(sleepers) do
  sleeper:join()
  assert(woken[i] == i)
end
print(#woken, is_early) --> 300	false
