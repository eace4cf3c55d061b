local task = require "neap.task"
-- flags: --slice 1000

local ch = task.channel()
local function listen() ch:recv() end
for _ = 1, 5 do task.daemon(listen) end
task.daemon(function()
  coroutine.wrap(function() while true do end end)()
end):name("spinner")
task.yield()
print(task.dump())
--> the main task: running
--> stack traceback:
--> 	[C]: in function 'neap.task.dump'
--> 	dump.lua:11: in main chunk
--> 	[C]: in ?
-->
--> 5 tasks (daemon 2, daemon 3, daemon 4, ...): waiting to receive
--> stack traceback:
--> 	[C]: in method 'recv'
--> 	dump.lua:5: in function <dump.lua:5>
--> 	dump.lua:6: spawned here
-->
--> daemon 7 "spinner": ready
--> stack traceback:
--> 	dump.lua:8: in function <dump.lua:8>
--> 	[C]: in ?
--> 	dump.lua:8: in function <dump.lua:7>
--> 	dump.lua:7: spawned here
