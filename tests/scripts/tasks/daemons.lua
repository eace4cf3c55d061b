local task = require "neap.task"

task.daemon(function()
  local _ <close> = setmetatable({}, {__close = function() print("daemon cancelled") end})
  task.scope(function(scope) scope:spawn(task.sleep, 100) end)
end)
task.spawn(function()
  for _ = 1, 20 do task.yield() end
  print("last task")
end)
--> last task
--> daemon cancelled
