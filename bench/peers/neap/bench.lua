-- The workloads of bench/README.md on neap's Lua interface. Usage: neap bench.lua WORKLOAD N
local task = require("neap.task")
local spawn, channel, sleep, now = task.spawn, task.channel, task.sleep, task.now
local wrap, yield = coroutine.wrap, coroutine.yield

local function rss()
  local file <close> = assert(io.open("/proc/self/status"))
  return tonumber(file:read("a"):match("VmRSS:%s*(%d+)")) * 1024
end

local function ns_per(start, n) return (now() - start) * 1e9 / n, "ns" end
local function triangle(n) return n * (n - 1) // 2 end

local function join_all(tasks)
  local sum = 0
  for i = 1, #tasks do sum = sum + tasks[i]:join() end
  return sum
end

local workloads = {}

function workloads.generator(n)
  local start, sum = now(), 0
  local values = wrap(function()
    for i = 0, n - 1 do yield(i) end
  end)
  for v in values do sum = sum + v end
  assert(sum == triangle(n))
  return ns_per(start, n)
end

function workloads.spawn(n)
  local function identity(i) return i end
  local start, tasks = now(), {}
  for i = 1, n do tasks[i] = spawn(identity, i - 1) end
  assert(join_all(tasks) == triangle(n))
  return ns_per(start, n)
end

function workloads.idle(n)
  local before, inboxes, parked, done, sum = rss(), {}, 0, 0, 0
  local function park(inbox)
    parked = parked + 1
    local v = inbox:recv()
    sum, done = sum + v, done + 1
  end
  for i = 1, n do
    inboxes[i] = channel()
    spawn(park, inboxes[i])
  end
  while parked < n do task.yield() end
  local grown = rss() - before
  for i = 1, n do inboxes[i]:send(i - 1) end
  while done < n do task.yield() end
  assert(sum == triangle(n))
  return grown / n, "bytes"
end

function workloads.pingpong(n)
  local ping, pong = channel(), channel()
  spawn(function()
    while true do pong:send(ping:recv() + 1) end
  end)
  local start, v = now(), 0
  for _ = 1, n do
    ping:send(v)
    v = pong:recv()
  end
  assert(v == n)
  return ns_per(start, n)
end

function workloads.ring(n)
  local size, links, done = 10000, {}, channel()
  for i = 0, size - 1 do links[i] = channel(1) end
  local function node(i)
    local inbox, outbox = links[i], links[(i + 1) % size]
    while true do
      local left = inbox:recv()
      if left == 0 then done:send(i) else outbox:send(left - 1) end
    end
  end
  for i = 0, size - 1 do spawn(node, i) end
  links[0]:send(size)
  done:recv()
  local start = now()
  links[0]:send(n)
  assert(done:recv() == n % size)
  return ns_per(start, n)
end

function workloads.skynet(n)
  local function node(first, size)
    if size == 1 then return first end
    local children, part = {}, size // 10
    for i = 1, 10 do children[i] = spawn(node, first + (i - 1) * part, part) end
    return join_all(children)
  end
  local start = now()
  assert(node(0, n) == triangle(n))
  return (now() - start) * 1e3, "ms"
end

function workloads.sleepers(n)
  local function sleeper(i)
    local total = 0
    for k = 0, 9 do
      local ms = 1 + (i + k) % 10
      sleep(ms / 1e3)
      total = total + ms
    end
    return total
  end
  local start, before, tasks = now(), os.clock(), {}
  for i = 1, n do tasks[i] = spawn(sleeper, i - 1) end
  assert(join_all(tasks) == 55 * n and now() - start >= 0.055)
  return (os.clock() - before) * 1e9 / (10 * n), "ns"
end

function workloads.fairness(n)
  for _ = 1, n do
    spawn(function()
      local x = 1
      while x >= 0 do x = (x * 1103515 + 12345) & 0x7fffffff end
    end)
  end
  local late, start = {}, now()
  while now() - start < 2 do
    local t = now()
    sleep(0.001)
    local overslept = now() - t - 0.001
    assert(overslept > -1e-6, "woke early")
    late[#late + 1] = overslept
  end
  table.sort(late)
  print("wakeups " .. #late)
  return late[#late * 99 // 100 + 1] * 1e6, "us"
end

function workloads.http()
  local response = "HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!"
  local function serve(connection)
    local conn <close> = connection
    local pending = ""
    while true do
      local data, from = conn:recv(), 1
      if not data then return end
      pending = pending .. data
      while true do
        local _, last = pending:find("\r\n\r\n", from, true)
        if not last then break end
        if not conn:write(response) then return end
        from = last + 1
      end
      pending = pending:sub(from)
    end
  end
  local listener = assert(require("neap.net").listen("127.0.0.1", 0))
  print(listener:port())
  io.stdout:flush()
  while true do spawn(serve, assert(listener:accept())) end
end

local name, n = ...
local value, unit = assert(workloads[name], "unsupported workload")(math.tointeger(tonumber(n)))
print(string.format("%s %.1f %s", name, value, unit))
os.exit(0) -- some workloads leave tasks behind
