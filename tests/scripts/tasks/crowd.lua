local task = require "neap.task"
-- varies

local inboxes, tasks = {}, {}
local function park(inbox, ...)
  local kept = {...}
  local _, v = pcall(inbox.recv, inbox)
  return v[1] + kept[1]
end
for i = 1, 1500 do
  inboxes[i] = task.channel()
  tasks[i] = task.spawn(park, inboxes[i], i)
end
repeat task.yield() until tasks[#tasks]:status() == "waiting"
collectgarbage()
local sum = 0
for i, inbox in ipairs(inboxes) do inbox:send({i}) end
for _, t in ipairs(tasks) do sum = sum + t:join() end
print(sum) --> 2251500
