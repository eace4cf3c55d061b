-- skip: stress
-- varies
local isolate, task = require "neap.isolate", require "neap.task"
local function kind(...)
  local child = isolate.spawn(...)
  local ok, error = pcall(child.join, child)
  return ok and "done" or error.kind or error
end
local function spin() while true do pcall(function() while true do end end) end end
local function hoard() local kept = {} while true do kept[#kept + 1] = ("x"):rep(1000) end end

local pings = isolate.channel()
local bystander = isolate.spawn(function() return #(("y"):rep(1 << 20) .. pings:recv()) end)

print(kind(spin, { reductions = 50000 }), kind(spin, { timeout = 0.005 })) --> reductions	timeout
print(kind(hoard, { memory = 200000 }), kind(task.sleep, { timeout = 0.005 }, 3600)) --> memory	timeout
print(kind(function() isolate.channel():recv() end, { timeout = 0.005 })) --> timeout
print(kind(function() KEPT = setmetatable({}, { __gc = spin }) end, { reductions = 50000 })) --> reductions
print(kind(function() return pcall(hoard) end, { memory = 200000 })) --> done
print(kind(function() for _ = 1, 2000 do local _ = ("x"):rep(1000) end end, { memory = 200000 })) --> done
print(kind(print, { memory = 200000 }, ("x"):rep(1 << 20))) --> memory

-- Descendants count against a limit, whatever they ask for, and so do messages that nobody has taken.
local function delegate(work, options) while true do print(pcall(kind, work, options)) end end
print(kind(delegate, { reductions = 100000 }, spin, { reductions = 1e12 })) --> reductions
print(kind(delegate, { timeout = 0.005 }, spin, { timeout = 3600 })) --> timeout
print(kind(function() while true do kind "for _ = 1, 5000 do end" end end, { reductions = 100000 })) --> reductions
print(kind(function() print(kind(hoard, { memory = 1e12 })) end, { memory = 500000 })) --> memory
--> done
local backlog = isolate.channel(math.huge)
print(kind(function() while true do backlog:send(1) end end, { memory = 200000 }), #backlog < 10000) --> memory	true
print(kind(function() while true do isolate.spawn(task.sleep, nil, 3600) end end, { memory = 500000 })) --> memory

-- Children that fit one at a time do not fit together.
local function together(count)
  local held = isolate.channel()
  for _ = 1, count do
    local child = isolate.spawn(function()
      local ok, text = pcall(function() local text = ("x"):rep(600000) for _ = 1, 2 do end return text end)
      task.yield()
      held:send(ok)
      task.sleep(3600)
      return text
    end, { daemon = true })
    assert(held:recv(), "full")
  end
end
print(kind(together, { memory = 2e6 }, 2), kind(together, { memory = 2e6 }, 5):match "full") --> done	full

pings:send "!"
print(bystander:join()) --> 1048577
