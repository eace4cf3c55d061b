local task = require "neap.task"
-- flags: --clock virtual --slice 100

local function lateness()
  local start = task.now()
  task.sleep(1e-4)
  return task.now() - start - 1e-4
end

-- No slice ever ends here.
local ch = task.channel()
local pair = {task.spawn(function() while ch:recv() do end end), task.spawn(function() while true do ch:send(1) end end)}
print(lateness() < 2e-6) --> true
for _, t in ipairs(pair) do t:cancel() end

-- A round of these takes 50 µs.
local turns = 0
for _ = 1, 50 do task.daemon(function() while true do turns = turns + 1 end end) end
print(lateness() < 2e-6) --> true

-- Nor do timers starve them.
for _ = 1, 50 do task.daemon(function() while true do task.sleep(1e-9) end end) end
local before = turns
task.sleep(2e-4)
print(turns - before > 5000) --> true
