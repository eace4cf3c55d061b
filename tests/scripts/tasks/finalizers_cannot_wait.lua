local task = require "neap.task"
-- varies

setmetatable({}, {__gc = function()
  print(pcall(task.sleep, 1)) --> false	finalizers_cannot_wait.lua:5: attempt to wait inside a finalizer
end})
collectgarbage()
