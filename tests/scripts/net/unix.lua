-- varies
local net, task = require "neap.net", require "neap.task"

local path = os.tmpname()
os.remove(path)
local listener = assert(net.listen_unix(path))
task.spawn(function()
  local connection <close> = assert(listener:accept())
  connection:write(connection:read("a"):reverse())
end)
local client <close> = assert(net.connect_unix(path))
client:write("abc"):shutdown()
print(client:peer() == path, client:read("a")) --> true	cba

listener:close()
print(select(2, net.connect_unix(path)) == path .. ": Connection refused") --> true
os.remove(path)
print(net.connect_unix(("x"):rep(500)) == nil) --> true
