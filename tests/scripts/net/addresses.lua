-- varies
local net = require "neap.net"

local listener <close> = assert(net.listen("127.0.0.1", 0))
local port = listener:port()
local client <close> = assert(net.connect("127.0.0.1", port))
local server <close> = assert(listener:accept())
print(client:peer() == "127.0.0.1", select(2, client:peer()) == port) --> true	true
print(select(2, server:peer()) == client:port()) --> true
print(select(2, net.listen("127.0.0.1", port)) == "127.0.0.1:" .. port .. ": Address already in use") --> true

print(net.resolve("127.0.0.1")[1], #net.resolve("localhost") > 0) --> 127.0.0.1	true
local named <close> = assert(net.listen("localhost", 0))
print(net.connect("localhost", named:port()):close()) --> true

print(pcall(net.listen, "127.0.0.1", 65536)) --> false	bad argument #2 to 'neap.net.listen' (port must be from 0 to 65535, got 65536)
print((select(2, pcall(client.recv, client, 0)):match("%(.*"))) --> (size must be positive, got 0)
print((select(2, pcall(client.write, client, "a", {})):match("%(.*"))) --> (string expected, got table)
print((select(2, pcall(client.read, listener)):match("%(.*"))) --> (connection expected, got listener)
