-- varies
-- flags: --slice 1000
-- skip: stress
local task = require("neap.task")
local heap, turns, is_done = {}, 0, false
for i = 1, 20000 do heap[i] = { i } end
task.spawn(function()
  while not is_done do
    turns = turns + 1
    task.yield()
  end
end)
local weak = setmetatable({ {} }, { __mode = "v" })
local before = turns
print(collectgarbage()) --> 0
is_done = true
print(turns - before > 10, weak[1]) --> true	nil
