local task = require "neap.task"
-- flags: --slice 20 --clock virtual
package.path = "modules/?.lua"
local scratch, part, other, willing = require "scratch", require "scratch.part", require "other", require "willing"

local function settle() for _ = 1, 10 do task.yield() end end
local holder = task.spawn(scratch.spin_then, math.maxinteger):name("holder")
local waiter = task.spawn(part)
task.daemon(willing, math.maxinteger)
settle()
print(waiter:status(), task.dump():match("waiting for the library[^\n]*"))
--> waiting	waiting for the library 'scratch', which task 2 "holder" holds
print(other(100, type, (willing(100))), task.timeout(1e-5, part)) --> nil	false	timeout
holder:cancel()
print(waiter:join()) --> part

holder = task.spawn(scratch.spin_then, math.maxinteger)
waiter = task.spawn(part)
settle()
holder:kill()
print(waiter:join()) --> part

-- Waiting frees it.
task.daemon(scratch.spin_then, 100, task.sleep, 100)
settle()
print(part()) --> part

-- A task that calls it for ever does not keep it.
task.daemon(function() while true do scratch.double_sum(200) end end)
settle()
print(part()) --> part
