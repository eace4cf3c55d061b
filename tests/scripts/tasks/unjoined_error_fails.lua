local task = require "neap.task"
-- fails: task 2 "worker" failed: it says so itself

task.spawn(error, setmetatable({}, {__tostring = function() return "it says so itself" end})):name("worker")
task.yield()
print("the others go on") --> the others go on
