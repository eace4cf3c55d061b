-- However a C function ends, the next one gets its stack.
local c, task = require "probe", require "neap.task"
local stacks = {}
local function using(action)
  return function() c.report_stack(function(address) stacks[#stacks + 1] = address; action() end) end
end
local function forever() task.sleep(math.huge) end
collectgarbage("stop")
pcall(using(function() task.yield() error() end))
task.timeout(0.001, using(forever))
task.timeout(0.001, using(function() while true do end end))
coroutine.resume(coroutine.create(using(error)))
local killed = task.spawn(using(forever))
task.sleep(0.001)
killed:kill()
coroutine.wrap(using(coroutine.yield))()
collectgarbage()
using(os.time)()
assert(#stacks == 7)
for index, address in ipairs(stacks) do assert(address == stacks[1], index) end
