local task = require "neap.task"

local problem = {}
local t = task.spawn(function() error(problem) end)
for _ = 1, 2 do print(select(2, pcall(t.join, t)) == problem, t:status()) end
--> true	failed
--> true	failed

-- A late join takes back the exit status.
t = task.spawn(function() error("late", 0) end)
task.yield()
print(pcall(t.join, t)) --> false	late
print(t:traceback()) --> stack traceback:
--> 	[C]: in function 'error'
--> 	errors_are_joined.lua:10: in function <errors_are_joined.lua:10>
