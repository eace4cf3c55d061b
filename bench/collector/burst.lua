-- Prints the MiB that are resident after a burst of each kind, and after a collection. Usage: burst.lua KIND. Linux only.
local function resident()
  for line in io.lines("/proc/self/status") do
    local kib = line:match("^RssAnon:%s*(%d+)")
    if kib then return kib / 1024 end
  end
end

local function dive(depth) return depth > 0 and dive(depth - 1) + 1 or 0 end

-- Each gives what stays alive.
local bursts = {}

function bursts.tables(all)
  for i = 1, 1e6 do all[i] = { i, i, i, i, [5] = i } end
end

function bursts.strings(all)
  for i = 1, 1e6 do all[i] = "s" .. i end
end

function bursts.texts(all)
  for i = 1, 1e3 do all[i] = ("x"):rep(1e5 + i) end
end

function bursts.coroutines(all)
  for i = 1, 2e5 do
    all[i] = coroutine.wrap(function() coroutine.yield() end)
    all[i]()
  end
end

function bursts.stacks(all)
  for i = 1, 1e3 do
    all[i] = coroutine.wrap(function() coroutine.yield(dive(2000)) end)
    all[i]()
  end
  return all
end

local before, all = resident(), {}
collectgarbage("stop")
local kept = assert(bursts[...], "unknown burst")(all)
local peak = resident()
all = nil
collectgarbage()
print(string.format("%.1f %.1f", peak - before, resident() - before))
return kept
