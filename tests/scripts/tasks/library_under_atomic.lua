local task = require "neap.task"
-- flags: --slice 20
package.path = "modules/?.lua"
local scratch = require "scratch"

local turns = 0
task.daemon(function() while true do turns = turns + 1 end end)
local holder = task.spawn(scratch.double_sum, 500)
task.yield()
task.atomic(function()
  local before = turns
  print(scratch.double_sum(10), turns - before) --> 110	0
end)
print(holder:join()) --> 250500
