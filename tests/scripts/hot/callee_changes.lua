local function apply(f, x) local a, b = f(x) return a + (b or 0) end
local function increment(x) return x + 1 end
local sum = 0
for i = 1, 4000 do sum = sum + apply(increment, i) end
print(sum) --> 8006000

local callees = {
  function(x) return x, x end,
  function(x, missing) return missing or x, 1, "dropped" end,
  function(...) return select("#", ...) end,
  function(x) return increment(x) end,
  math.abs,
  setmetatable({}, { __call = function(_, x) return -x end }),
  coroutine.wrap(function(x) while true do x = coroutine.yield(x, 2) end end),
}
sum = 0
for i = 1, 3000 do sum = sum + apply(callees[i % #callees + 1], i) end
print(sum, (pcall(apply, nil, 1)), (pcall(apply, function() end, 1))) --> 3219213	false	false
