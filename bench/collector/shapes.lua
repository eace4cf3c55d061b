-- Builds one shape of heap and lets the collector go round it. Usage: shapes.lua SHAPE N
-- Prints the longest stall that the program itself sees, in processor time. Runs on neap, Lua 5.4 and LuaJIT.
local name, n = ...
n = math.floor(tonumber(n))
local has_tasks, task = pcall(require, "neap.task")
local clock, wrap, yield = os.clock, coroutine.wrap, coroutine.yield
local CYCLES = 2

local worst, last = 0, nil
local function tick()
  local now = clock()
  if last and now - last > worst then worst = now - last end
  last = now
end

-- Makes garbage, and calls `work`, until the collector has been round. A weak slot tells when it has.
local function churn(work)
  local weak, recent, cycles, turn = setmetatable({ {} }, { __mode = "v" }), {}, 0, 0
  -- One cycle follows another, so that the run is short.
  collectgarbage("setpause", 100)
  collectgarbage()
  last = nil
  while cycles < CYCLES + 1 do
    turn = turn + 1
    if work then work(turn % n + 1) end
    for k = 1, 32 do recent[k] = { turn, k, turn, k } end
    tick()
    if weak[1] == nil then weak[1], cycles = {}, cycles + 1 end
  end
end

local function list(make)
  local all = {}
  for i = 1, n do all[i] = make(i) end
  return all
end

local function started(body)
  return function(i)
    local resume = wrap(body)
    resume(i)
    return resume
  end
end

local shapes = {}

function shapes.parked()
  if not has_tasks then
    local all = list(started(function() yield() end))
    return churn(), all
  end
  local inbox = task.channel()
  local function park() inbox:recv() end
  for _ = 1, n do task.spawn(park) end
  task.yield()
  churn()
  inbox:close()
end

function shapes.running()
  local all = list(started(function() while true do yield() end end))
  churn(function(i) for k = 0, 7 do all[(8 * i + k) % n + 1]() end end)
end

function shapes.upvalues()
  local all = list(started(function(i) yield(function() return i end) end))
  return churn(), all
end

-- A stack holds at most a million slots in stock Lua, so there is a frame for each hundred objects.
function shapes.stack()
  local function dive(depth)
    local own = {}
    for i = 1, 100 do own[i] = {} end
    if depth > 0 then dive(depth - 1) else churn() end
    return own
  end
  dive(n / 100)
end

function shapes.array()
  local all = list(function() return {} end)
  return churn(), all
end

function shapes.map()
  local map = {}
  for i = 1, n do map[{}] = i end
  return churn(), map
end

-- Half of the values die once the measurement has begun.
function shapes.weak()
  local weak, kept, doomed = setmetatable({}, { __mode = "v" }), {}, {}
  for i = 1, n do
    local owner = i % 2 == 0 and kept or doomed
    owner[#owner + 1] = {}
    weak[i] = owner[#owner]
  end
  churn(function(i) doomed = weak[i] and nil end)
  return kept
end

-- Each key is reached only through the entry after it.
function shapes.ephemerons()
  local links, key = setmetatable({}, { __mode = "k" }), {}
  for _ = 1, n do
    local newer = {}
    links[newer], key = key, newer
  end
  return churn(), links, key
end

function shapes.finalizers()
  local meta = { __gc = tick }
  local all = list(function()
    if not newproxy then return setmetatable({}, meta) end
    meta.proxy = meta.proxy or newproxy(true)
    getmetatable(meta.proxy).__gc = tick
    return newproxy(meta.proxy)
  end)
  churn(function() all = nil end)
end

local function grow(add)
  for i = 1, n do
    add(i)
    if i % 64 == 0 then tick() end
  end
end

shapes["growing-strings"] = function()
  local chain
  grow(function(i) chain = { chain, "s" .. i } end)
end

shapes["growing-array"] = function()
  local all = {}
  grow(function(i) all[i] = i end)
end

shapes["growing-map"] = function()
  local map = {}
  grow(function(i) map[i + 0.5] = i end)
end

-- The oldest key goes as each new one comes. Only that part is timed.
shapes["churning-map"] = function()
  local map, oldest = {}, 0
  for i = 1, n do map[i + 0.5] = i end
  for _ = 1, 3 do
    grow(function()
      oldest = oldest + 1
      map[oldest + 0.5], map[oldest + n + 0.5] = nil, { oldest }
    end)
  end
end

-- As in `stack`, a frame stands for a hundred objects.
shapes["growing-stack"] = function()
  local function dive(depth)
    local own = {}
    tick()
    if depth > 0 then dive(depth - 1) end
    return own
  end
  dive(n / 100)
end

-- Each task waits in the run queue, and then leaves a message in a channel. A peer has arrays for both.
shapes["growing-queues"] = function()
  if not has_tasks then
    local ready, messages = {}, {}
    local function send(i) messages[i] = i end
    grow(function(i) ready[i] = wrap(send) end)
    return grow(function(i) ready[i](i) end)
  end
  local messages = task.channel(math.huge)
  local function send(i)
    messages:send(i)
    if i % 64 == 0 then tick() end
  end
  task.atomic(grow, function(i) task.spawn(send, i) end)
  for i = 1, n do
    messages:recv()
    if i % 64 == 0 then tick() end
  end
end

-- No allocation at all: what the machine does to any program.
function shapes.noise()
  local deadline = clock() + 1
  repeat tick() until last > deadline
end

if _VERSION == "Lua 5.4" then collectgarbage("incremental") end
assert(shapes[name], "unknown shape")()
print(string.format("stall %.0f", worst * 1e6))
