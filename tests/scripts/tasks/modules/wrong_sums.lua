-- Counts the wrong results of tasks that share a library, and the turns of a sibling that does not use it.
local task = require "neap.task"
local scratch = require "scratch"

local ways = {
  scratch.double_sum,
  scratch.loaded,
  function(n) return scratch.double_sum(n, task.yield) end,
  function(n) return scratch.double_sum(n, function() for _ = 1, 20 do end end) end,
  function(n) return select(2, pcall(scratch.double_sum, n)) end,
}
local wrong, turns = 0, 0
local function check(way, n)
  for _ = 1, 30 do
    if way(n) ~= n * (n + 1) then wrong = wrong + 1 end
  end
end
task.daemon(function() while true do turns = turns + 1 end end)
task.scope(function(scope)
  for i, way in ipairs(ways) do
    scope:spawn(check, way, 10 + i)
    scope:spawn(check, way, 20 + i)
    scope:spawn(check, scratch.sums(i + 5), i + 5)
  end
end)
return {wrong = wrong, turns = turns}
