local net = require "neap.net"

-- The two ends of a new connection.
return function()
  local listener <close> = assert(net.listen("127.0.0.1", 0))
  local client = assert(net.connect("127.0.0.1", listener:port()))
  return client, assert(listener:accept())
end
