-- varies
-- An error in a finalizer reaches neither the program nor the other finalizers.
local runs = 0
local function plant()
  for i = 1, 6 do
    setmetatable({}, { __gc = function()
      runs = runs + 1
      if i % 3 == 0 then error("ignored") elseif i % 3 == 1 then coroutine.yield() end
    end })
  end
end
print(coroutine.wrap(function() plant() return pcall(collectgarbage) end)()) --> true	0
print(runs) --> 6
