-- varies
local net, task = require "neap.net", require "neap.task"

local server <close> = assert(net.listen_udp("127.0.0.1", 0))
task.daemon(function()
  while true do
    local data, host, port = server:recv()
    if data then server:send(data:upper(), host, port) else return end
  end
end)
local client <close> = assert(net.connect_udp("127.0.0.1", server:port()))
print(client:send("one"), client:send(""), client:send("three")) --> true	true	true
print((client:recv()), (client:recv()), (client:recv(2))) --> ONE		TH
print(select(2, client:peer()) == server:port()) --> true
print(client:send(("x"):rep(70000)), (server:send("to nobody"))) --> nil	nil
