local task = require "neap.task"
-- interleaves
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
--> 	errors_are_joined.lua:10: spawned here

-- A joiner that is cancelled just after the failure still gets the error.
local gate = task.channel()
t = task.spawn(function() error(gate:recv(), 0) end)
local joiner = task.spawn(function() print(pcall(t.join, t)) end) --> false	kept
repeat task.yield() until joiner:status() == "waiting" and t:status() == "waiting"
gate:send("kept")
repeat task.yield() until t:status() == "failed"
joiner:cancel()
