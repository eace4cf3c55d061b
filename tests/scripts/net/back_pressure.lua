-- varies
local task = require "neap.task"
local pair = dofile("support/pair.lua")
local block = ("x"):rep(1 << 20)

-- A writer that nobody reads from waits. Cancelling it part-way closes the connection.
local client, server = pair()
local parts = {}
for n = 1, 200 do parts[n] = block end
print(task.timeout(0.01, client.write, client, table.unpack(parts))) --> false	timeout
print(client:write("more")) --> nil	closed	0
local received = 0
for piece in function() return server:recv() end do received = received + #piece end
print(received > 0 and received < 200 << 20) --> true

-- Writes are whole, however often they wait.
client, server = pair()
for _, letter in ipairs { "a", "b", "c" } do
  task.spawn(function()
    local piece = letter:rep(1 << 19)
    client:write(piece, piece, piece, piece, "\n")
  end)
end
server:limit(math.huge)
local whole = 0
for _ = 1, 3 do
  local line = server:read()
  if line == line:sub(1, 1):rep(1 << 21) then whole = whole + 1 end
end
print(whole) --> 3
