local task = require "neap.task"
-- flags: --preempt none --slice 5 --clock virtual

local log = ""
local function work(name)
  for round = 1, 2 do
    for _ = 1, 20 do end
    log = log .. name .. round
    for _ = 1, 20 do end
    log = log .. ". "
    task.yield()
  end
end
task.scope(function(scope)
  scope:spawn(work, "a")
  scope:spawn(work, "b")
end)
print(log .. "end") --> a1. b1. a2. b2. end
print(task.timeout(1e-5, function() while true do end end)) --> false	timeout
