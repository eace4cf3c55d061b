local co = coroutine.create(function(...)
  local got = table.pack(coroutine.yield(select("#", ...), ...))
  local a, b = coroutine.yield(got.n)
  local only = coroutine.yield()
  return a, b, only, nil
end)
print(coroutine.resume(co, "a", nil)) --> true	2	a	nil
print(coroutine.resume(co, nil, nil, nil)) --> true	3
print(coroutine.resume(co, "just one")) --> true
print(coroutine.resume(co, "kept", "dropped")) --> true	just one	nil	kept	nil
print(coroutine.resume(co)) --> false	cannot resume dead coroutine

-- A built-in can be the body, and a yield can be a tail call.
print(coroutine.wrap(math.max)(1, 3, 2)) --> 3
local echo = coroutine.wrap(coroutine.yield)
print(echo(1, 2)) --> 1	2
print(echo(3)) --> 3
local tail = coroutine.wrap(function() return coroutine.yield("out") end)
print(tail(), tail("in", "too")) --> out	in	too

local pending = coroutine.wrap(function() return { 1, coroutine.yield() + 10 * coroutine.yield(), 3 } end)
pending() pending(2)
print(table.unpack(pending(4))) --> 1	42	3
