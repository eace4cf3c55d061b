-- skip: stress
-- varies
local isolate, task = require "neap.isolate", require "neap.task"
local channel = isolate.channel(1)

local list
for index = 1, 20000 do list = { index, list } end
local turns = 0
task.daemon(function() while true do turns = turns + 1 task.yield() end end)
channel:send(list)
print(turns > 10) --> true

-- A cancellation that comes while a message is being unpacked does not lose it.
local got
local receiver = task.spawn(function() got = channel:recv() task.sleep(3600) end)
repeat task.yield() until #channel == 0
print(got) --> nil
receiver:cancel()
pcall(receiver.join, receiver)
local depth = 0
while got do depth, got = depth + 1, got[2] end
print(depth) --> 20000

-- The debug library cannot reach what a copy keeps track of.
local copier = coroutine.create(function() channel:send(list) return channel:recv() end)
local vandal = task.daemon(function()
  while true do
    for index = 1, 5 do
      local _, _, value = pcall(debug.getlocal, copier, 0, index)
      if type(value) == "table" and value[1] == list then value[2], value[#value] = 1, "text" end
    end
    task.yield()
  end
end)
print(select(2, coroutine.resume(copier))[2][1]) --> 19999
vandal:kill()

-- A cancellation that comes while it is being packed sends nothing.
print(task.timeout(0, channel.send, channel, list), #channel) --> false	0

-- Channels that hold each other are freed with no recursion.
local chain = isolate.channel(1)
for _ = 1, 20000 do
  local outer = isolate.channel(1)
  outer:send(chain)
  chain = outer
end
collectgarbage()
chain = nil
collectgarbage()
