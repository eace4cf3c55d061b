-- varies
local isolate, net, task = require "neap.isolate", require "neap.net", require "neap.task"
local listener = assert(net.listen("127.0.0.1", 0))
local client, server = assert(net.connect("127.0.0.1", listener:port())), listener:accept()
client:write "one\ntwo\n"
print(server:read()) --> one

local function serve(channel)
  local connection <close> = channel:recv()
  return connection:read()
end

local first, second = isolate.channel(), isolate.channel()
local senders = { task.spawn(first.send, first, server), task.spawn(second.send, second, server) }
repeat task.yield() until senders[1]:status() == "waiting" and senders[2]:status() == "waiting"
print(isolate.spawn(serve, nil, first):join()) --> two
-- The send that still waits does not keep it open.
print(task.timeout(10, client.read, client)) --> true	nil
print(isolate.spawn(serve, nil, second):join()) --> nil	closed	0
