-- A race that the usual schedule hides. Find it by trying seeds, and replay it with the one that failed:
--   for seed in $(seq 100); do neap --seed $seed examples/race.lua || { echo "seed $seed"; break; }; done
-- With the argument "locked", every seed passes.
local task = require "neap.task"

local balance, mutex = 1000, arg[1] == "locked" and task.mutex()

local function interest(amount)
  local total = 0
  for _ = 1, 20 do total = total + amount // 1000 end
  return total
end

local function withdraw(amount)
  local _ <close> = mutex and mutex:lock()
  if balance >= amount then
    local fee = interest(amount) -- the task can be preempted here, between the check and the change
    balance = balance - amount - fee
  end
end

task.scope(function(scope)
  for _ = 1, 2 do scope:spawn(withdraw, 600) end
end)
assert(balance >= 0, "overdrawn: " .. balance)
print("balance " .. balance)
