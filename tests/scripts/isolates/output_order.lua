local isolate = require "neap.isolate"
local turn = isolate.channel()
io.write "parent, "
local child = isolate.spawn(function()
  print "child" --> parent, child
  io.write "child, "
  turn:send(true)
  turn:recv()
  io.write "child, "
end)
turn:recv()
print "parent" --> child, parent
turn:send(true)
child:join()
print "parent" --> child, parent
-- varies
