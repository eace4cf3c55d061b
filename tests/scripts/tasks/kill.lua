local task = require "neap.task"
-- interleaves

local mutex, child = task.mutex(), nil
local t = task.spawn(task.scope, function(scope)
  local _ <close> = setmetatable({}, {__close = function() print("not run") end})
  local _ <close> = mutex:lock()
  child = scope:spawn(task.shield, task.sleep, 100)
  coroutine.wrap(task.shield)(function() while true do end end)
end)
repeat task.yield() until child
t:kill()
print(t:status(), child:status(), select(2, pcall(t.join, t)).kind) --> cancelled	cancelled	killed
mutex:lock():release()

local peek
t = task.spawn(function()
  local kept = {"open"}
  peek = function() return kept[1] end
  table.sort({1, 2}, function() task.current():kill() end)
  print("not reached")
end)
print(select(2, pcall(t.join, t)), peek()) --> task killed	open
