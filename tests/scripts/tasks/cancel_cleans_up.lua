local task = require "neap.task"

local function guard(name)
  return setmetatable({}, {__close = function(_, why)
    task.yield()
    print(name, why.kind)
  end})
end
local function cancel(f, ...)
  local t = task.spawn(f, ...)
  for _ = 1, 30 do task.yield() end
  t:cancel()
  local _, why = pcall(t.join, t)
  print(t:status(), why)
end

cancel(function()
  local _ <close> = guard("outer")
  coroutine.resume(coroutine.create(function()
    local _ <close> = guard("inner")
    task.sleep(100)
  end))
  print("not reached")
end)
--> inner	cancelled
--> outer	cancelled
--> cancelled	task cancelled

cancel(function()
  print(pcall(task.channel().recv, task.channel())) --> false	task cancelled
  print(task.shield(function()
    task.yield()
    return "shielded"
  end)) --> shielded
  task.yield()
  print("not reached")
end) --> cancelled	task cancelled

cancel(function()
  print(xpcall(task.sleep, function(why) return "handled " .. why.kind end, 100)) --> false	handled cancelled
  return "ignored"
end) --> cancelled	task cancelled

local t = task.atomic(function()
  local t = task.spawn(print, "never starts")
  t:cancel()
  return t
end)
print(t:status()) --> cancelled
t = task.spawn(function() return "finished" end)
t:join()
t:cancel()
print(t:status(), t:join()) --> done	finished
