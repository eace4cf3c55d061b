local task = require "neap.task"
-- flags: --slice 4

local log, tasks = "", {}
local function note(name) log = log .. name end
tasks[1] = task.spawn(function() for _ = 1, 10 do log = log .. "a" end end)
tasks[2] = task.spawn(function() for _ = 1, 5 do note("b") end end)
tasks[3] = task.spawn(function()
  for _ = 1, 3 do
    log = log .. "c"
    task.yield()
  end
end)
for _, t in ipairs(tasks) do t:join() end
print(log) --> aaaabbcaaaabbcaabc
print(tasks[1]:reductions(), tasks[2]:reductions(), tasks[3]:reductions()) --> 10	10	6
