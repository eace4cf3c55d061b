local main, is_main = coroutine.running()
print(type(main), is_main, coroutine.status(main), coroutine.isyieldable()) --> thread	true	running	false

local outer
outer = coroutine.create(function()
  local self, in_main = coroutine.running()
  coroutine.yield(self == outer, in_main, coroutine.status(outer), coroutine.status(main), coroutine.isyieldable())
  coroutine.yield(coroutine.wrap(function() return coroutine.status(outer), coroutine.resume(outer) end)())
  coroutine.yield(coroutine.resume(outer))
  return coroutine.resume(main)
end)
print(coroutine.status(outer)) --> suspended
print(coroutine.resume(outer)) --> true	true	false	running	normal	true
print(coroutine.status(outer)) --> suspended
print(coroutine.resume(outer)) --> true	normal	false	cannot resume non-suspended coroutine
print(coroutine.resume(outer)) --> true	false	cannot resume non-suspended coroutine
print(coroutine.resume(outer)) --> true	false	cannot resume non-suspended coroutine
print(coroutine.status(outer)) --> dead
print(pcall(coroutine.yield)) --> false	attempt to yield from outside a coroutine
