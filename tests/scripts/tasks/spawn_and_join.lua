local task = require "neap.task"

local t = task.spawn(function(...) return select("#", ...), ... end, "a", nil, "c")
print(t:status(), task.current():status()) --> ready	running
print(t:join()) --> 3	a	nil	c
print(t:join()) --> 3	a	nil	c
print(t:status()) --> done
print(select("#", task.spawn(function() end):join())) --> 0
print(task.spawn(function(x) return x end, {7}):join()[1]) --> 7
print(task.spawn(function(x) return x end):join()) --> nil
print(task.spawn(select, "#", 1, 2):join()) --> 2
print(task.spawn(setmetatable({}, {__call = function(_, x) return x + 1 end}), 1):join()) --> 2
print(select("#", task.spawn(function(...) return ... end, table.unpack({}, 1, 300)):join())) --> 300

local inner
local outer = task.spawn(function() inner = task.current() end)
outer:join()
print(inner == outer, type(outer), outer:name(), outer:name("worker"):name()) --> true	userdata	nil	worker

task.spawn(function()
  task.yield()
  print("the program waits for it") --> the program waits for it
end)
