local isolate = require "neap.isolate"

local sum = isolate.spawn(function(a, b) return a + b, nil, "three" end, nil, 1, 2)
print(sum:status()) --> running
print(sum:join()) --> 3	nil	three
print(sum:join()) --> 3	nil	three
print(sum:status(), select("#", isolate.spawn(function() end):join())) --> done	0
print(isolate.spawn("return select('#', ...), ...", {}, nil, false):join()) --> 2	nil	false
print(isolate.spawn(string.rep, nil, "ab", 2):join()) --> abab

-- Globals are each isolate's own, and upvalues are copies.
SHARED = 1
local count = 10
print(isolate.spawn(function() count = count + 1 MINE = true return SHARED, count end):join()) --> nil	11
print(count, MINE) --> 10	nil

-- It ends when all of its tasks and children have.
local nested = isolate.spawn(function()
  local task = require "neap.task"
  task.daemon(task.sleep, 3600)
  task.spawn(function() task.yield() print(isolate.spawn("return 'grandchild'"):join()) end) --> grandchild
  setmetatable({}, { __gc = function() FINALIZED = true end })
  KEPT = setmetatable({}, { __gc = function() print "finalized" end }) --> finalized
  return "child"
end)
print(nested:join()) --> child

-- The program waits for a child, unless it is a daemon.
isolate.spawn(function() while true do end end, { daemon = true })
isolate.spawn(function() print "last" end) --> last
-- varies
