local task = require "neap.task"
-- interleaves
-- flags: --clock virtual
-- Seeded mixes of every wait. No message is lost or doubled, nothing is left waiting, and each guard closes once.

local function mix(seed)
  math.randomseed(seed)
  local random, channels = math.random, {task.channel(), task.channel(), task.channel(1), task.channel(3)}
  local balance, guards, tasks, mutex = {}, 0, {}, task.mutex()
  local Guard = {__close = function() guards = guards - 1 end}
  local function pick() return channels[random(#channels)] end

  -- Each count follows its operation with no call of a Lua function in between, so nothing can part them.
  local steps = {
    function(message)
      pick():send(message)
      balance[message] = (balance[message] or 0) + 1
    end,
    function()
      local got, ok = pick():recv()
      if ok then balance[got] = (balance[got] or 0) - 1 end
    end,
    function(message)
      local index, got, ok = task.select{pick(), {pick(), message}, pick(), timeout = random(0, 3) / 1e5}
      if index == 2 then balance[message] = (balance[message] or 0) + 1
      elseif ok then balance[got] = (balance[got] or 0) - 1 end
    end,
    function()
      local _ <close> = mutex:lock()
      task.sleep(random() / 1e5)
    end,
    function()
      if random(8) == 1 then tasks[random(#tasks)]:cancel() end
      if random(30) == 1 then pick():close() end
    end,
  }
  local function step()
    local _ <close> = setmetatable({}, Guard)
    guards = guards + 1
    steps[random(#steps)]({})
  end
  local wrappers = {
    step,
    function() task.timeout(random() / 1e4, step) end,
    function() task.timeout(1e6, coroutine.wrap(step)) end,
    function() task.scope(function(scope) scope:spawn(step); step() end) end,
  }
  local function worker()
    for _ = 1, 12 do
      local ok, why = pcall(wrappers[random(#wrappers)])
      assert(ok or why.kind == "cancelled" or why:find("closed channel"), why)
    end
  end

  for i = 1, 8 do tasks[i] = task.spawn(worker) end
  task.sleep(1)
  for _, t in ipairs(tasks) do t:cancel() end
  for _, t in ipairs(tasks) do assert(pcall(t.join, t) or t:status() == "cancelled") end
  for _, ch in ipairs(channels) do
    for _ = 1, #ch do
      local got = ch:recv()
      balance[got] = balance[got] - 1
    end
    local index, _, ok = task.select{ch, timeout = 0}
    assert(not ok, "a sender is left")
    if not index then
      while task.select{{ch, 0}, timeout = 0} do assert(#ch > 0, "a receiver is left") end
    end
  end
  local messages = 0
  for _, count in pairs(balance) do
    assert(count == 0, "a message is lost or doubled")
    messages = messages + 1
  end
  assert(guards == 0, "a guard did not close once")
  mutex:lock()
  return messages
end

local messages, rounds = 0, tonumber(arg[1]) or 12
for seed = 1, rounds do messages = messages + mix(seed) end
print(messages > rounds) --> true
