-- The Lua row of the table, measured as in mod.rs. The caller declares `count` and `deep_count` in front.
local task = require "neap.task"
local yield, now = task.yield, task.now
local LEVELS, SWITCH_TIME = 32, 0.03
local turns, running, arrived = 0, count, 0
local last_running, deep, never = count, false, task.channel()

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

local function live(number)
  while not deep do
    if number > last_running then
      running = running - 1
      never:recv()
    end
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
  for number = 1, count do task.spawn(live, number) end
end)
while turns < count do yield() end
local creation = (now() - start) * 1e9 / count
local shallow_switch, shallow_bytes = switch_time(), (memory() - before) / count

last_running = deep_count
while running > deep_count do yield() end
before, start, deep = memory(), now(), true
while arrived < deep_count do yield() end
local descent = (now() - start) * 1e9 / deep_count
local deep_switch, more_bytes = switch_time(), (memory() - before) / deep_count
print(creation, shallow_switch, shallow_bytes, creation + descent, deep_switch, shallow_bytes + more_bytes)
os.exit(0)
