-- Ways to keep memory that lies outside the heap's objects. Each would take over 150 MB if that were not counted.
-- With no argument it lists them. With one it runs that, and prints the most MB that were resident.
local task = require "neap.task"
local long, kept, closable = ("n"):rep(1 << 20), {}, setmetatable({}, { __close = function() end })
local function deep(n) return n > 0 and 1 + deep(n - 1) or coroutine.yield() or 0 end

local hoards = {}

function hoards.inner_functions()
  for n = 1, 200 do kept[n] = load("return function() end", long)() end
end

function hoards.tracebacks()
  local function fail(n) if n > 0 then fail(n - 1) else error() end end
  _G[long] = fail
  for n = 1, 10 do
    kept[n] = task.spawn(fail, 20)
    pcall(kept[n].join, kept[n])
  end
end

function hoards.names_in_a_dump()
  for n = 1, 200 do task.daemon(load(("\n"):rep(n) .. "local sleep = ... sleep(100)"), task.sleep):name(long) end
  task.yield()
  task.dump()
end

function hoards.names_of_modules()
  package.searchers = { function() return function() task.sleep(100) end end }
  for n = 1, 200 do
    long = long .. "x"
    kept[n] = task.daemon(pcall, require, long)
    task.yield()
  end
end

function hoards.closers()
  local source = "local c = ... local function f(n) %s if n > 0 then f(n - 1) end end return f"
  local recurse = load(source:format(("local x <close> = c "):rep(150)))(closable)
  for n = 1, 80 do
    kept[n] = coroutine.create(recurse)
    assert(coroutine.resume(kept[n], 3600))
  end
end

function hoards.ended_deep_stacks()
  for depth, rounds in pairs { [6000] = 600, [400000] = 80 } do
    for _ = 1, rounds do
      local first, second = coroutine.wrap(deep), coroutine.wrap(deep)
      first(depth) second(depth) first() second()
    end
  end
end

function hoards.functions_in_messages()
  local channel = require("neap.isolate").channel(math.huge)
  for _ = 1, 200 do channel:send(load("return 1", long)) end
end

function hoards.drained_channels()
  for n = 1, 40 do
    kept[n] = require("neap.isolate").channel(math.huge)
    for item = 1, 140000 do kept[n]:send(item) end
    for _ = 1, 140000 do kept[n]:recv() end
  end
end

local name = ...
if not name then
  for known in pairs(hoards) do print(known) end
  return
end
local is_done, why = pcall(hoards[name])
assert(is_done or why:find "not enough memory" or why:find "module 'neap.isolate' not found", why)
kept = nil
collectgarbage()
print(assert(io.open "/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)" // 1024)
