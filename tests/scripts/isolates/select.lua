local isolate, task = require "neap.isolate", require "neap.task"
local far, near = isolate.channel(), task.channel()

print(task.select { far, near, timeout = 0.001 }) --> nil
task.spawn(near.send, near, "near")
print(task.select { far, near }) --> 2	near	true
local partner = isolate.spawn(function() far:send { "far" } return far:recv()[1] end)
local index, value, ok = task.select { near, far }
print(index, value[1], ok) --> 2	far	true
print(task.select { { near, 1 }, { far, { "sent" } } }) --> 2	nil	true
print(partner:join()) --> sent

-- It does not meet itself.
local own = isolate.channel()
print(task.select { own, { own, 1 }, timeout = 0.001 }) --> nil

local full, counts = isolate.channel(math.huge), { 0, 0 }
near:close()
for _ = 1, 40 do
  local case = task.select { { full, 1 }, near }
  counts[case] = counts[case] + 1
end
print(counts[1] > 0, counts[2] > 0, counts[1] == #full) --> true	true	true
far:close()
print(task.select { far }) --> 1	nil	false
print(pcall(task.select, { { far, 1 } })) --> false	send on a closed channel
-- varies
