-- The Lua row of the table, measured as in mod.rs. The caller puts `local count = N` in front.
local task = require "neap.task"
local yield, now = task.yield, task.now
local LEVELS, SWITCH_TIME = 32, 0.03
local deep, turns, arrived = false, 0, 0

local function memory()
  local file <close> = assert(io.open("/proc/self/status"))
  local status = file:read("a")
  return (status:match("RssAnon:%s*(%d+)") + status:match("VmPTE:%s*(%d+)")) * 1024
end

local function descend(a)
  local b, c, d, e, f, g, h = a, a, a, a, a, a, a
  if a == LEVELS then
    arrived = arrived + 1
    while true do
      turns = turns + 1
      yield()
    end
  end
  return descend(a + 1) + b + c + d + e + f + g + h
end

local function live()
  while not deep do
    turns = turns + 1
    yield()
  end
  descend(1)
end

local function switch_time()
  local start, first = now(), turns
  repeat yield() until now() - start >= SWITCH_TIME
  return (now() - start) * 1e9 / (turns - first)
end

local before, start = memory(), now()
task.atomic(function() -- or the first tasks would spin while the rest are made
  for _ = 1, count do task.spawn(live) end
end)
while turns < count do yield() end
local creation = (now() - start) * 1e9 / count
local shallow_switch, shallow_bytes = switch_time(), (memory() - before) / count

deep, start = true, now()
while arrived < count do yield() end
local descent = (now() - start) * 1e9 / count
print(creation, shallow_switch, shallow_bytes, creation + descent, switch_time(), (memory() - before) / count)
os.exit(0)
