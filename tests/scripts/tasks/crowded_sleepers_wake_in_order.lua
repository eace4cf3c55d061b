-- flags: --clock virtual
-- interleaves
-- Hundreds of deadlines fall within microseconds of each other, in no order.
local task = require "neap.task"

local woken, sleepers = {}, {}
for i = 1, 400 do
  local place = i * 151 % 401
  sleepers[i] = task.spawn(function()
    task.sleep(0.01 + place * 2e-7 - task.now())
    woken[#woken + 1] = place
  end)
end
for _, sleeper in ipairs(sleepers) do sleeper:join() end
for i, place in ipairs(woken) do assert(place == i) end
print(#woken) --> 400
