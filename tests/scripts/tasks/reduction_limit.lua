local task = require "neap.task"
-- flags: --max-reductions 5000
-- fails: was killed at the limit of 5000 reductions

local kept <close> = setmetatable({}, {__close = function() print("closed") end, __gc = function() print("gc") end})
print("started") --> started
task.spawn(function()
  while true do pcall(function() while true do end end) end
end):join()
