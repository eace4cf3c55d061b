-- varies
local task = require "neap.task"
local client, server = dofile("support/pair.lua")()

client:write("first\nsec")
print(task.timeout(0.003, server.read, server, "l", "l")) --> false	timeout
print(task.timeout(0.003, server.read, server, 100)) --> false	timeout
client:write("ond\n")
print(server:read("l", "l")) --> first	second

local reader = task.spawn(server.recv, server)
task.yield()
client:write("kept")
reader:kill()
print(server:recv()) --> kept
