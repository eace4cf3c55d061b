local task = require "neap.task"

local ch, log = task.channel(), {}
local sender = task.spawn(function() ch:send(nil) end)
for _ = 1, 5 do task.yield() end
print(sender:status(), ch:recv()) --> waiting	nil	true

local function start(...)
  local t = task.spawn(...)
  repeat task.yield() until t:status() == "waiting"
  return t
end
for i = 1, 3 do start(function() ch:send(i) end) end
print(ch:recv(), ch:recv(), (ch:recv())) --> 1	2	3
for i = 1, 3 do log[i] = start(function() return (ch:recv()) end) end
for i = 1, 3 do ch:send(i * 10) end
print(log[1]:join(), log[2]:join(), log[3]:join()) --> 10	20	30

local receiver = start(ch.recv, ch)
ch:close()
ch:close()
print(receiver:join()) --> nil	false
print(pcall(ch.send, ch, 1)) --> false	send on a closed channel

ch = task.channel()
sender = start(pcall, ch.send, ch, 1)
ch:close()
print(sender:join()) --> false	send on a closed channel
