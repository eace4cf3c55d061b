-- A long pattern gives the same results, at the same cost, whether it is compiled or found in the cache.
local task = require "neap.task"
local subject = ("a"):rep(1100)

local function find(pattern)
  local before = task.current():reductions()
  local _, last = subject:find(pattern)
  return last, task.current():reductions() - before
end

local costs = {}
for _, count in ipairs { 1030, 1030, 1031, 1030, 1032, 1033, 1034, 1035, 1030, 1031 } do
  local last, cost = find("^" .. ("%a"):rep(count))
  assert(last == count and cost == (costs[count] or cost))
  costs[count] = cost
end
print((subject:gmatch("^" .. ("%a"):rep(1030))())) --> nil
