local task = require "neap.task"
-- flags: --slice 20
package.path = "modules/?.lua"
local scratch, other = require "scratch", require "other"

local first = task.spawn(scratch.spin_then, 100, other, 100, tostring, "first")
local second = task.spawn(other, 100, scratch.spin_then, 100, tostring, "second")
print(first:join(), second:join()) --> first	second
