local failing = coroutine.create(load("coroutine.yield() local x; return x.y", "=t"))
print(coroutine.resume(failing)) --> true
print(coroutine.resume(failing)) --> false	t:1: attempt to index a nil value (local 'x')
print(coroutine.status(failing), coroutine.resume(failing)) --> dead	false	cannot resume dead coroutine

-- `wrap` puts its caller's position in front of a string, and passes other values unchanged.
local call = load("local f = ... f()", "=caller")
print(pcall(call, coroutine.wrap(load("error('inside')", "=body")))) --> false	caller:1: body:1: inside
local token = {}
print(select(2, pcall(call, coroutine.wrap(function() error(token) end))) == token) --> true

local finished = coroutine.wrap(function() end)
finished()
print(pcall(call, finished)) --> false	caller:1: cannot resume dead coroutine
local reentrant
reentrant = coroutine.wrap(function() return pcall(reentrant) end)
print(reentrant()) --> false	cannot resume non-suspended coroutine

local get
coroutine.resume(coroutine.create(function()
  local x = "outlives the failure"
  get = function() return x end
  error("failure")
end))
print(get()) --> outlives the failure
