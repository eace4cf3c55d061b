local isolate, net = require "neap.isolate", require "neap.net"
local listener = assert(net.listen("127.0.0.1", 0))
local function connect() return assert(net.connect("127.0.0.1", listener:port())) end

-- A connection moves, with what it has read ahead, but only if it is delivered.
local client, server = connect(), listener:accept()
client:write "one\ntwo\n"
print(server:read()) --> one
local channel = isolate.channel()
print(require("neap.task").select { { channel, server }, timeout = 0.001 }, server:write "" == server) --> nil	true
isolate.spawn(function() local moved = channel:recv().socket moved:write(moved:read():upper(), "\n") end)
channel:send { socket = server }
print(server:read()) --> nil	closed	0
print(client:read(), client:read()) --> TWO	nil

-- A killed isolate's sockets are closed.
client, server = connect(), listener:accept()
local holder = isolate.spawn(function() server:write "held\n" while true do end end)
print(client:read()) --> held
holder:kill()
print(client:read()) --> nil

-- A listener is shared, and closing it anywhere closes it everywhere.
local function serve(name)
  local connection = listener:accept()
  connection:write(name)
  connection:close()
  channel:recv()
  return listener:accept()
end
local first, second = isolate.spawn(serve, nil, "a"), isolate.spawn(serve, nil, "b")
local names = { connect():read "a", connect():read "a" }
table.sort(names)
print(table.concat(names)) --> ab
channel:send(true)
channel:send(true)
listener:close()
print(first:join()) --> nil	closed	0
print(second:join()) --> nil	closed	0
-- varies
