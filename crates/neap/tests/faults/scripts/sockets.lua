local net = require "neap.net"
-- Not TCP, since so many runs would use up the ports.
os.remove(socket_path)
local listener <close> = assert(net.listen_unix(socket_path))
task.scope(function(scope)
  scope:spawn(function()
    local held <close> = guard()
    local served <close> = assert(listener:accept())
    for line in served:lines() do served:write(line:upper(), "\n") end
  end)
  local client <close> = assert(net.connect_unix(socket_path))
  assert(client:write("hello\n", ("x"):rep(3000), "\n"))
  note(client:read "l")
  assert(client:shutdown())
  note(#assert(client:read "a"))
end)
note(task.timeout(0.001, listener.accept, listener))
