local task = require "neap.task"
-- interleaves
-- flags: --clock virtual

local runs = 0
function package.preload.slow()
  runs = runs + 1
  local module = {}
  if runs == 1 then task.sleep(math.huge) end
  if runs == 2 then error("failed") end
  package.loaded.slow = module
  task.sleep(1)
  module.is_whole = true
  return module
end
local function ask(delay)
  task.sleep(delay)
  local ok, module = pcall(require, "slow")
  return ok and module.is_whole
end
local tasks = {}
for i, delay in ipairs{1, 2, 3, 4, 5.5} do tasks[i] = task.spawn(ask, delay) end
task.sleep(5)
tasks[1]:kill()
local whole = 0
for i = 2, 5 do whole = whole + (tasks[i]:join() and 1 or 0) end
print(whole, runs) --> 3	3

for own, other in pairs{left = "right", right = "left"} do
  package.preload[own] = function()
    package.loaded[own] = own
    task.sleep(1)
    require(other)
  end
end
local left, right = task.spawn(require, "left"), task.spawn(require, "right")
print((left:join()), (right:join())) --> left	right
