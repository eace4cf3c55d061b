-- skip: stress
-- varies
local isolate, task = require "neap.isolate", require "neap.task"
local function hoard() local kept = {} while true do kept[#kept + 1] = ("x"):rep(1000) end end
local function kind(main)
  local child = isolate.spawn(main, { memory = 200000 })
  return select(2, pcall(child.join, child)).kind
end

print(kind(function() coroutine.wrap(hoard)() end)) --> memory
print(kind(function() task.spawn(hoard) end)) --> memory
print(kind(function() task.spawn(hoard) task.channel():recv() end)) --> memory
print(kind(function() pcall(hoard) task.spawn(error) end)) --> nil
