-- varies
local net, task = require "neap.net", require "neap.task"
local pair = dofile("support/pair.lua")

local function woken_by_close(socket, method, ...)
  local waiter = task.spawn(socket[method], socket, ...)
  repeat task.sleep(0.001) until waiter:status() == "waiting"
  socket:close()
  return waiter:join()
end
local client, server = pair()
print(woken_by_close(server, "read")) --> nil	closed	0
print(client:recv(), server:close()) --> nil	true
print(woken_by_close(net.listen("127.0.0.1", 0), "accept")) --> nil	closed	0
print(woken_by_close(net.listen_udp("127.0.0.1", 0), "recv")) --> nil	closed	0

-- Closing with input unread resets the connection, and writing to that is a failure and no signal.
client, server = pair()
client:write("unread")
server:read(1)
client:write("more")
server:close()
local failure
repeat failure = select(2, client:write("x")) until failure
print(client:write("x")) --> nil	Broken pipe	32

-- The collector closes a socket that was forgotten.
client = (function() return (pair()) end)()
collectgarbage()
print(client:recv()) --> nil
