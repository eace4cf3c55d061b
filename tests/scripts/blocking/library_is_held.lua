-- varies
local task = require "neap.task"

-- No library expects another call while it waits for a command.
package.path = "support/?.lua"
local label = require "shelling"
local first, second = task.spawn(label, "a"), task.spawn(label, "b")
print(first:join(), second:join()) --> a	b
