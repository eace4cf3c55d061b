local function pausing(name)
  return setmetatable({}, { __close = function(_, err) coroutine.yield(name, err) end })
end
local resume = coroutine.wrap(function()
  do local block <close> = pausing("block") end
  coroutine.yield((function(...)
    local a <close> = pausing("return a")
    local b <close> = pausing("return b")
    return ...
  end)(1, 2, 3))
  return pcall(function()
    local a <close> = pausing("error a")
    local b <close> = pausing("error b")
    error("boom", 0)
  end)
end)
for _ = 1, 7 do print(resume("noise")) end
--> block	nil
--> return b	nil
--> return a	nil
--> 1	2	3
--> error b	boom
--> error a	boom
--> false	boom
