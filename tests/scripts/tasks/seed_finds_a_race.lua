local task = require "neap.task"
-- flags: --seed 1 --slice 10000

local balance = 0
local function read() return balance end
local function write(value) balance = value end
task.scope(function(scope)
  for _ = 1, 20 do
    scope:spawn(function() for _ = 1, 5 do write(read() + 1) end end)
  end
end)
-- With no seed, every task ends within its first slice.
print(balance < 100, balance, math.random(1000)) --> true	18	414
