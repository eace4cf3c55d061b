-- varies
local task = require "neap.task"
local pair = dofile("support/pair.lua")

local client, server = pair()
client:write("12345\n123456\n")
print(server:limit(5):read()) --> 12345
print(server:read()) --> nil	line too long	0
print(pcall(server:lines())) --> false	line too long
print(server:limit(6):read()) --> 123456

client, server = pair()
local piece = ("x"):rep(1 << 16)
local endless = task.spawn(function() while client:write(piece) do end end)
print(server:read()) --> nil	line too long	0
server:close()
endless:join()
