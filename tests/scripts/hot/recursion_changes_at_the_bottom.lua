-- Thousands of compiled frames are live when the innermost one yields, fails or returns another type.
local function descend(n, bottom)
  if n == 0 then return bottom() end
  local own = n * 2
  return descend(n - 1, bottom) + own
end
local function zero() return 0 end
local sum = 0
for _ = 1, 400 do sum = sum + descend(10, zero) end
print(sum, descend(1000, zero), descend(1000, function() return 0.5 end)) --> 44000	1001000	1001000.5
print(pcall(descend, 1000, function() error("bottom", 0) end)) --> false	bottom
local resume = coroutine.wrap(descend)
resume(1000, coroutine.yield)
print(resume(1)) --> 1001001
