-- varies
-- skip: stress
collectgarbage()
collectgarbage("stop")
local live, weak = {}, setmetatable({ {} }, { __mode = "v" })
for i = 1, 2e4 do live[i] = {} end

-- With no time, it takes one step.
local frames = 1
while not collectgarbage("spend", 0) do frames = frames + 1 end
print(frames > 10, weak[1]) --> true	nil

-- With plenty, it stops at the end of a cycle, and siblings run meanwhile.
local task, has_run = require "neap.task", false
task.spawn(function() has_run = true end)
print(collectgarbage("spend", math.huge), has_run) --> true	true

print(pcall(collectgarbage, "spend", -1)) --> false	bad argument #2 to 'collectgarbage' (time must be zero or more)
print(pcall(collectgarbage, "spend")) --> false	bad argument #2 to 'collectgarbage' (number expected, got no value)
