-- The workloads of bench/README.md for Lua 5.4, LuaJIT and Luau.
-- Usage: bench.lua WORKLOAD N [generational]
local name, n, mode = ...
local sched = require("sched")
local spawn, join, run = sched.spawn, sched.join, sched.run
local channel, send, recv = sched.channel, sched.send, sched.recv
local wrap, yield, clock = coroutine.wrap, coroutine.yield, os.clock

local function rss()
  local path = "/proc/self/status"
  local text = io.readfile and io.readfile(path) or assert(io.open(path)):read("*a")
  return tonumber(text:match("VmRSS:%s*(%d+)")) * 1024
end

-- Runs main() as a task and returns its result and the nanoseconds it took.
local function timed(main)
  local start = clock()
  local task = spawn(main)
  run()
  return join(task), (clock() - start) * 1e9
end

local workloads = {}

function workloads.generator(n)
  local start, sum = clock(), 0
  local values = wrap(function()
    for i = 0, n - 1 do yield(i) end
  end)
  for v in values do sum = sum + v end
  assert(sum == n * (n - 1) / 2)
  return (clock() - start) * 1e9 / n, "ns"
end

function workloads.spawn(n)
  local function task(i) return i end
  local sum, ns = timed(function()
    local tasks, sum = {}, 0
    for i = 1, n do tasks[i] = spawn(task, i - 1) end
    for i = 1, n do sum = sum + join(tasks[i]) end
    return sum
  end)
  assert(sum == n * (n - 1) / 2)
  return ns / n, "ns"
end

function workloads.idle(n)
  local before, inboxes, sum = rss(), {}, 0
  local function task(inbox)
    local v = recv(inbox)
    sum = sum + v
  end
  for i = 1, n do
    inboxes[i] = channel()
    spawn(task, inboxes[i])
    run()
  end
  local grown = rss() - before
  for i = 1, n do send(inboxes[i], i - 1) end
  run()
  assert(sum == n * (n - 1) / 2)
  return grown / n, "bytes"
end

function workloads.pingpong(n)
  local ping, pong = channel(), channel()
  spawn(function()
    while true do send(pong, recv(ping) + 1) end
  end)
  local v, ns = timed(function()
    local v = 0
    for _ = 1, n do
      send(ping, v)
      v = recv(pong)
    end
    return v
  end)
  assert(v == n)
  return ns / n, "ns"
end

function workloads.ring(n)
  local size, links, done = 10000, {}, channel()
  for i = 0, size - 1 do links[i] = channel() end
  local function node(i)
    local inbox, outbox = links[i], links[(i + 1) % size]
    while true do
      local left = recv(inbox)
      if left == 0 then send(done, i) else send(outbox, left - 1) end
    end
  end
  for i = 0, size - 1 do spawn(node, i) end
  local function hops(count)
    return timed(function()
      send(links[0], count)
      return recv(done)
    end)
  end
  hops(size)
  local last, ns = hops(n)
  assert(last == n % size)
  return ns / n, "ns"
end

function workloads.skynet(n)
  local function node(first, size)
    if size == 1 then return first end
    local children, part, sum = {}, size / 10, 0
    for i = 1, 10 do children[i] = spawn(node, first + (i - 1) * part, part) end
    for i = 1, 10 do sum = sum + join(children[i]) end
    return sum
  end
  local sum, ns = timed(function() return node(0, n) end)
  assert(sum == n * (n - 1) / 2)
  return ns / 1e6, "ms"
end

function workloads.gcpause(n)
  local tasks, recent = {}, {}
  local function hold(id)
    local record = { id, 0, 0, 0 }
    while true do
      yield(record[1])
      record[2] = record[2] + 1
    end
  end
  for i = 1, n do
    tasks[i] = wrap(hold)
    tasks[i](i)
  end
  pcall(collectgarbage, "collect") -- sandboxed Luau refuses

  local function longest_gap(allocations, finished)
    local i, last, worst = 0, clock(), 0
    repeat
      i = i % n + 1
      assert(tasks[i]() == i)
      for k = 1, allocations do recent[k] = { i, k, i, k } end
      local now = clock()
      if now - last > worst then worst = now - last end
      last = now
    until finished(now)
    return worst * 1e6
  end

  local deadline = clock() + 2
  print(string.format("noise %.1f us", longest_gap(0, function(now) return now > deadline end)))
  -- The collector clears the weak slot once per cycle.
  local weak, cycles = setmetatable({ {} }, { __mode = "v" }), 0
  return longest_gap(64, function()
    if weak[1] == nil then weak[1], cycles = {}, cycles + 1 end
    return cycles == 4
  end), "us"
end

-- The stand-alone Lua 5.4 interpreter starts in generational mode, the library does not.
if _VERSION == "Lua 5.4" then collectgarbage(mode or "incremental") end
local value, unit = assert(workloads[name], "unsupported workload")(tonumber(n))
print(string.format("%s %.1f %s", name, value, unit))
