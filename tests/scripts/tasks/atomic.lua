local task = require "neap.task"
-- flags: --slice 10 --clock virtual

local turns = 0
task.daemon(function() while true do turns = turns + 1 end end)
local function is_alone()
  local before = turns
  for _ = 1, 100 do end
  return turns == before
end
print(is_alone(), task.atomic(is_alone), task.atomic(coroutine.wrap(is_alone))) --> false	true	true
print(pcall(task.atomic, function() task.sleep(1) end)) --> false	atomic.lua:12: attempt to wait inside task.atomic
print(pcall(task.atomic, function() task.yield() end)) --> false	atomic.lua:13: attempt to wait inside task.atomic
print(is_alone()) --> false
print(task.atomic(task.timeout, 1e-6, function() while true do end end)) --> false	timeout

local ch = task.channel(1)
task.atomic(ch.send, ch, "room")
print((pcall(task.atomic, ch.send, ch, "none")), #ch, ch:recv()) --> false	1	room	true
