-- Nothing in the feedback shows that `join` yields.
local pauser = setmetatable({}, { __concat = function(_, n) return coroutine.yield(n) end })
local function join(n) return pauser .. n end
local run = coroutine.wrap(function(scale, weights)
  local sum = 0
  for i = 1, 3000 do sum = sum + scale * weights.first + join(i) + scale - weights.first end
  return -sum
end)
local last = run(3, { first = 2 })
while last > 0 do last = run(last) end
print(last) --> -4522500
