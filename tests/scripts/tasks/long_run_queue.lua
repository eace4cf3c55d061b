-- A queue of many pieces is still first come, first served.
-- skip: stress
local task = require "neap.task"
local count, last, wrong = 40000, 0, 0
local function arrive(id)
  if id ~= last + 1 then wrong = wrong + 1 end
  last = id
end
task.atomic(function()
  for id = 1, count do task.spawn(arrive, id) end
end)
while last < count do task.yield() end
print(last, wrong) --> 40000	0
