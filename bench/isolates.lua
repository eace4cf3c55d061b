-- Child isolates: neap [--workers N] bench/isolates.lua [CASE [COUNT]]
local isolate, task = require "neap.isolate", require "neap.task"

local function resident_bytes()
  local status <close> = assert(io.open "/proc/self/status")
  return status:read("a"):match("VmRSS:%s*(%d+)") * 1024
end

local function seconds(work, ...)
  local start = task.now()
  work(...)
  return task.now() - start
end

local function join_all(children)
  for _, child in ipairs(children) do child:join() end
end

local function stream(count, capacity, message)
  local channel = isolate.channel(capacity)
  local time = seconds(join_all, {
    isolate.spawn(function() for _ = 1, count do channel:send(message) end end),
    isolate.spawn(function() for _ = 1, count do channel:recv() end end),
  })
  return ("%.0f ns a message"):format(time / count * 1e9)
end

local function round_trips(count, run)
  local there, back = isolate.channel(), isolate.channel()
  isolate.spawn(function() for number in there.recv, there do back:send(number) end end)
  local time = seconds(run, function() for number = 1, count do there:send(number) back:recv() end end)
  there:close()
  return ("%.2f µs a round trip"):format(time / count * 1e6)
end

local cases = {
  { "parallel", 2000, function(count)
    local function work()
      local kept = {}
      for index = 1, count * 100000 do kept[index % 64 + 1] = { x = index % 7 } end
    end
    return ("%.3f s for two busy isolates, with %d workers"):format(
      seconds(join_all, { isolate.spawn(work), isolate.spawn(work) }), isolate.workers())
  end },
  { "churn", 1000000, function(count)
    local function wave(size)
      for _ = 1, size // 100 do
        local children = {}
        for index = 1, 100 do children[index] = isolate.spawn(function(n) return n + 1 end, nil, index) end
        join_all(children)
      end
    end
    wave(count // 10)
    local before, time = resident_bytes(), seconds(wave, count)
    return ("%.1f µs each; %d KiB resident before, %d after"):format(time / count * 1e6, before // 1024, resident_bytes() // 1024)
  end },
  { "numbers", 5000000, function(count) return stream(count, 1024, 1) end },
  { "records", 1000000, function(count) return stream(count, 1024, { id = 1, name = "a record", score = 0.5 }) end },
  { "arrays", 2000, function(count) return stream(count, 4, table.pack(("x"):rep(10000):byte(1, -1))) end },
  { "ping-pong", 500000, function(count) return round_trips(count, function(work) isolate.spawn(work):join() end) end },
  { "ping-pong-main", 50000, function(count) return round_trips(count, function(work) work() end) end },
  { "alive", 100000, function(count)
    local ready, go, children, before = isolate.channel(math.huge), isolate.channel(), {}, resident_bytes()
    local time = seconds(function()
      for index = 1, count do children[index] = isolate.spawn(function() ready:send(true) go:recv() end) end
      for _ = 1, count do ready:recv() end
    end)
    local bytes = resident_bytes() - before
    go:close()
    join_all(children)
    return ("%d at once, %.1f µs and %.1f KiB each"):format(count, time / count * 1e6, bytes / count / 1024)
  end },
}

for _, case in ipairs(cases) do
  local name, count, run = table.unpack(case)
  if name == (arg[1] or name) then print(name, run(tonumber(arg[2]) or count)) end
end
