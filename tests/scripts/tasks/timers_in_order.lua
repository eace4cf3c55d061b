local task = require "neap.task"
-- flags: --clock virtual

local woken = {}
task.scope(function(scope)
  for _, seconds in ipairs{3600, 2, 3e-5, 1e-5, 60} do
    scope:spawn(function()
      task.sleep(seconds)
      woken[#woken + 1] = seconds
    end)
  end
end)
print(table.concat(woken, " "), task.now() // 1) --> 1e-05 3e-05 2 60 3600	3600.0
