local isolate, task = require "neap.isolate", require "neap.task"

for _, capacity in ipairs { 0, 1, 7, math.huge } do
  local channel = isolate.channel(capacity)
  isolate.spawn(function()
    local _ <close> = channel
    for number = 1, 30 do channel:send(number) end
  end)
  local last = 0
  for number in channel.recv, channel do last = assert(number == last + 1 and number) end
  assert(last == 30)
end

local channel = isolate.channel(2)
channel:send(nil)
channel:send "b"
local blocked = task.spawn(pcall, channel.send, channel, "c")
task.yield()
print(#channel, task.select { { channel, "d" }, timeout = 0 }) --> 2	nil
channel:close()
print(blocked:join()) --> false	send on a closed channel
print(channel:recv()) --> nil	true
print(channel:recv()) --> b	true
print(channel:recv()) --> nil	false

-- Waiters are served in order.
local queue, order = isolate.channel(), {}
for index = 1, 3 do
  local receiver = task.spawn(function() order[index] = queue:recv() end)
  repeat task.yield() until receiver:status() == "waiting"
end
isolate.spawn(function() queue:send "a" queue:send "b" queue:send "c" end):join()
repeat task.yield() until order[1] and order[2] and order[3]
print(table.concat(order)) --> abc
-- varies
