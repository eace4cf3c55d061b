local c = require "probe"
local function drive(...)
  local thread = coroutine.create(...)
  print(coroutine.resume(thread, select(2, ...)))
  while coroutine.status(thread) ~= "dead" do print(coroutine.resume(thread, "again")) end
end
drive(c.call_k, type, 1)
drive(c.call_k, coroutine.yield, 1)
drive(c.call_k, c.call_k, coroutine.yield, 1)
drive(c.protect_k, error, "early")
drive(c.protect_k, function() error(coroutine.yield(), 0) end)
print(c.protect_k(error, "outside"))
drive(c.yield, "kept", 1, 2)
drive(c.yield_k, 2)
print(pcall(c.yield, 1))
local last
for count in coroutine.wrap(function() c.yield_k(2000) end) do last = count end
print(last)

local function body(...)
  local _ <close> = setmetatable({}, { __close = function() print "closed" end })
  return "end", coroutine.yield(...)
end
local thread = c.thread(body)
print(coroutine.status(thread), coroutine.status(c.thread()))
print(c.resume(thread, 1, 2))
print(c.resume(thread, 3))
print(c.resume(thread))
print(c.reset(thread, body), coroutine.resume(thread, "from Lua"))
print(c.reset(thread, error), c.resume(thread, "failure"))
print(c.reset(thread), coroutine.status(thread))
print(c.resume(coroutine.create(body), "made by Lua"))

print(select(2, c.self()), coroutine.wrap(function() return c.self() == coroutine.running(), select(2, c.self()) end)())
print(coroutine.wrap(function() return c.call_on_opener(function(n) return n + 1 end) end)())
print(c.extra())
