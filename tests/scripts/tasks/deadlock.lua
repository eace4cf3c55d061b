local task = require "neap.task"
-- fails: deadlock: every task is waiting

local t = task.spawn(function() task.channel():recv() end)
task.daemon(task.sleep, math.huge)
t:join()
