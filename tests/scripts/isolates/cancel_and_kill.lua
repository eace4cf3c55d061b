local isolate, task = require "neap.isolate", require "neap.task"
local news = isolate.channel(math.huge)
local function kind(child) return select(2, pcall(child.join, child)).kind end
local function busy(name, wait)
  local _ <close> = setmetatable({}, { __close = function() news:send(name .. " cleaned up") end })
  news:send "ready"
  if wait then wait() end
  while true do end
end
local function start(...)
  local child = isolate.spawn(busy, nil, ...)
  news:recv()
  return child
end

local child = start "spinner"
child:cancel()
print(kind(child), child:status(), (news:recv())) --> cancelled	cancelled	spinner cleaned up
child = start("waiter", function() task.channel():recv() end)
child:cancel()
print(kind(child), (news:recv())) --> cancelled	waiter cleaned up
child = start "victim"
child:kill()
print(kind(child), #news) --> killed	0

-- Both reach grandchildren. A program with one left would never end.
child = start("parent", function() isolate.spawn(busy, nil, "grandchild") task.sleep(3600) end)
news:recv()
child:cancel()
print(kind(child), #news) --> cancelled	2
news:recv()
news:recv()
local proof = isolate.channel()
child = start("parent", function() isolate.spawn(function() news:send "ready" proof:recv() end) end)
news:recv()
child:kill()
print(kind(child), #news) --> killed	0

-- An error in the main chunk cancels the children.
child = isolate.spawn(function() start "orphan" error "over" end)
print((pcall(child.join, child)), (news:recv())) --> false	orphan cleaned up
do local _ <close> = start "scoped" end
print((news:recv())) --> scoped cleaned up
-- varies
