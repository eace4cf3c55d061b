local task = require "neap.task"
-- flags: --slice 100

local shapes = {
  function() while true do end end,
  function() repeat until false end,
  function() ::again:: goto again end,
  function() for _ = 1, math.maxinteger do end end,
  function() for _ = 1.0, math.huge do end end,
  function() for _ in rawequal, 1, 2 do end end,
  function() local function spin() return spin() end spin() end,
  function() local function dive() return 1 + dive() end dive() end,
}
local places = {
  function(f) f() end,
  function(f) pcall(f) end,
  function(f) xpcall(error, f) end,
  function(f) return setmetatable({}, {__index = f}).x end,
  function(f) return setmetatable({}, {__add = f}) + 1 end,
  function(f) return setmetatable({}, {__concat = f}) .. "" end,
  function(f) local _ <close> = setmetatable({}, {__close = f}) end,
  function(f) for _ in f do end end,
  function(f) coroutine.wrap(function() coroutine.resume(coroutine.create(f)) end)() end,
  function(f) table.sort({1, 2}, f) end,
}
local preempted = 0
for _, shape in ipairs(shapes) do
  for _, place in ipairs(places) do
    local t = task.spawn(place, shape)
    for _ = 1, 5 do task.yield() end
    if t:status() == "ready" and t:reductions() >= 500 and t:reductions() < 510 then preempted = preempted + 1 end
    t:kill()
  end
end
print(preempted) --> 80
