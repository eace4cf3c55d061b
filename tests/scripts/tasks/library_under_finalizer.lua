local task = require "neap.task"
-- varies
package.path = "modules/?.lua"
local scratch = require "scratch"

for _ = 1, 20 do scratch.spin_then(20, type, 1) end
task.daemon(scratch.spin_then, math.maxinteger)
task.yield()
setmetatable({}, {__gc = function() print(scratch.spin_then(100, type, 1)) end}) --> number
collectgarbage()
