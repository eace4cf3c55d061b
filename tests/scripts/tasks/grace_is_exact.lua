local task = require "neap.task"
-- skip: stress

local turns = 0
local t = task.spawn(function()
  pcall(task.sleep, 100)
  while true do turns = turns + 1 end
end)
task.yield()
t:cancel()
pcall(t.join, t)
print(turns) --> 100001
