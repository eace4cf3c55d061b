local task = require "neap.task"
-- flags: --slice 50 --clock virtual
-- skip: stress

local function spin() while true do end end
local function nap() task.sleep(1) end
local failing = setmetatable({}, {__close = function() error("replaced") end})
local slow = setmetatable({}, {__close = nap})
local catchers = {
  pcall,
  function(f) xpcall(f, tostring) end,
  function(f) coroutine.resume(coroutine.create(f)) end,
  function(f) pcall(coroutine.wrap(function() while true do pcall(f) end end)) end,
  function(f) pcall(function() local _ <close> = failing; f() end) end,
  function(f) pcall(task.timeout, 1e-5, function() while true do pcall(f) end end) end,
  function(f) pcall(task.scope, function(scope) scope:spawn(f) end) end,
  function() task.shield(nap) end,
  function() pcall(task.shield, function() nap(); error("out") end) end,
  function() local _ <close> = slow end,
  function() pcall(function() local _ <close> = slow; error("out") end) end,
}
local ended = 0
for _, catch in ipairs(catchers) do
  for _, f in ipairs{spin, nap} do
    local t = task.spawn(function() while true do catch(f) end end)
    for _ = 1, 3 do task.yield() end
    t:cancel()
    if select(2, pcall(t.join, t)).kind == "cancelled" then ended = ended + 1 end
  end
end
print(ended) --> 22
