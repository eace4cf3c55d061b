local c = require "probe"
local function named(first, second, ...)
  print(c.info(0), c.info(1), c.info(2), c.info(50))
  print(c.swap_local(2, "new"))
  return first, second
end
print(named(1, 2))
print(c.info(named), c.info(print), c.parameter(2, named), c.parameter(3, named))
local same, lines, is_valid = c.lines(named)
print(same == named, lines[3], lines[7], is_valid, (select(2, c.lines(print))))

local a, b = 1, 2
local function get_a() return a end
print(c.upvalues(get_a, function() return b end))
print(get_a(), a, b)

print(c.hooked(function()
  get_a()
  return get_a()
end))

local thread = coroutine.create(function() coroutine.yield() end)
coroutine.resume(thread)
print(c.info(1, thread))
print(c.where(thread))

debug.sethook(c.wrapping(), "", 1000000)
print(c.is_hook_wrapped())
debug.sethook()

-- A new coroutine has the main thread's extra space, and its maker's hook if that is C's.
print(c.extra(), coroutine.wrap(c.own_extra)())
coroutine.wrap(function()
  print(c.budget())
  print(coroutine.resume(coroutine.create(function() for _ = 1, 1e6 do end end)))
end)()
