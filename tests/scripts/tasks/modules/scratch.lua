-- A library that keeps its working state in upvalues, as stock Lua lets it.
local scratch = {}
local total

local function add(n) total = total + n end
local function add_all(n, callback)
  for i = 1, n do add(i) end
  if callback then
    local saved = total
    callback()
    total = saved
  end
  for i = 1, n do add(i) end
  return total
end

function scratch.double_sum(n, callback)
  total = 0
  return add_all(n, callback)
end

function scratch.sums(n)
  return coroutine.wrap(function()
    while true do
      total = 0
      for i = 1, n do total = total + i + i end
      coroutine.yield(total)
    end
  end)
end

scratch.loaded = load([[
  local total
  return function(n)
    total = 0
    for i = 1, n do total = total + i + i end
    return total
  end]])()

function scratch.spin_then(n, f, ...)
  for _ = 1, n do end
  return (f(...))
end

return scratch
