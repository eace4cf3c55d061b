local task = require "neap.task"
-- flags: --slice 10000

local alive, most, turns = 0, 0, 0
local function node(size)
  most = math.max(most, alive)
  if size == 1 then return 1 end
  local children, sum = {}, 0
  for i = 1, 8 do children[i] = task.spawn(node, size // 8) end
  alive = alive + 8
  for i = 1, 8 do sum = sum + children[i]:join() end
  alive = alive - 8
  return sum
end
task.daemon(function()
  while true do
    turns = turns + 1
    task.yield()
  end
end)
print(node(4096), most < 1000, turns > 3) --> 4096	true	true
