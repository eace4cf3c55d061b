-- skip: stress
-- varies
local isolate, task = require "neap.isolate", require "neap.task"
local function line(length, news)
  if length > 0 then return isolate.spawn(line, nil, length - 1, news):join() end
  while true do news:send "alive" end
end

local heard = 0
for _ = 1, 5 do
  local news = isolate.channel()
  local child = isolate.spawn(line, nil, 20, news)
  news:recv()
  child:kill()
  pcall(child.join, child)
  if task.select { news, timeout = 0 } then heard = heard + 1 end
end
print(heard) --> 0
