local fresh = coroutine.create(print)
print(coroutine.close(fresh), coroutine.status(fresh), coroutine.resume(fresh))
--> true	dead	false	cannot resume dead coroutine
print(coroutine.close(fresh)) --> true

local get, set
local suspended = coroutine.create(function()
  local x = 1
  get, set = function() return x end, function(v) x = v end
  coroutine.yield()
end)
coroutine.resume(suspended)
set(2)
print(coroutine.close(suspended), get()) --> true	2
set(3)
print(get()) --> 3

local failed = coroutine.create(error)
coroutine.resume(failed, "reported once")
print(coroutine.close(failed)) --> false	reported once
print(coroutine.close(failed)) --> true

local main = coroutine.running()
print(pcall(coroutine.close, main)) --> false	cannot close a running coroutine
print(coroutine.wrap(pcall)(coroutine.close, main)) --> false	cannot close a normal coroutine
