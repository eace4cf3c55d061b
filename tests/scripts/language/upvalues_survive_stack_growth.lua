-- Open upvalues at every depth must follow the stack when it moves, in a coroutine too.
local function descend(depth, bump_parent)
  local own = depth
  if depth == 0 then return 0 end
  local below = descend(depth - 1, function() own = own + 1000 end)
  bump_parent()
  return own + below
end
local top = 0
print(descend(300, function() top = top + 1 end), top) --> 344150	1
print(coroutine.wrap(descend)(300, function() top = top + 1 end), top) --> 344150	2

local function deep(n) if n == 0 then coroutine.yield() return 0 end return 1 + deep(n - 1) end
local resume = coroutine.wrap(function()
  local x = "initial"
  coroutine.yield(function(v) x = v end)
  deep(300)
  return x
end)
local set = resume()
resume()
set("set from outside")
print(resume()) --> set from outside
