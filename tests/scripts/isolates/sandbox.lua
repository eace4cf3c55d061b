local isolate = require "neap.isolate"
local function run(...)
  local child = isolate.spawn(..., { sandbox = true }, select(2, ...))
  print(select(2, pcall(child.join, child)))
end

run(function() return io.open, os.getenv, (pcall(require, "neap.isolate")), (pcall(require, "neap.net")) end) --> nil	nil	false	false
run(function(system) return system.execute, type(system.time) end, os) --> nil	function
run(print, os.execute) --> a sandbox may not have os.execute

-- No metamethod comes out, since it would run unasked.
run(function() return setmetatable({}, { __gc = function() os.exit(3) end }) end)
--> cannot copy a sandbox's metamethod to another isolate, at results[1]<metatable>.__gc
run(function() local class = { __len = print } return class, { setmetatable({}, class) } end)
--> cannot copy a sandbox's metamethod to another isolate, at results[1].__len
local replies = isolate.channel(1)
run(function() replies:send { 1 } return #replies end) --> 1
-- varies
