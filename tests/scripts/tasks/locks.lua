local task = require "neap.task"
-- flags: --clock virtual

local function busiest(take)
  local inside, most, order = 0, 0, {}
  task.scope(function(scope)
    for i = 1, 6 do
      scope:spawn(function()
        task.sleep(i / 1000)
        local _ <close> = take()
        inside, order[#order + 1] = inside + 1, i
        most = math.max(most, inside)
        task.sleep(1)
        inside = inside - 1
      end)
    end
  end)
  return most, table.concat(order)
end
local mutex, semaphore = task.mutex(), task.semaphore(3)
print(busiest(function() return mutex:lock() end)) --> 1	123456
print(busiest(function() return semaphore:acquire() end)) --> 3	123456

local held = mutex:lock()
print(pcall(mutex.lock, mutex)) --> false	deadlock: the task already holds this mutex
print(task.spawn(task.timeout, 1, mutex.lock, mutex):join()) --> false	timeout

-- Killed between being handed the lock and hearing of it.
local heir = task.spawn(mutex.lock, mutex)
task.sleep(1)
task.atomic(function()
  held:release()
  held:release()
  heir:kill()
end)
print(busiest(function() return mutex:lock() end)) --> 1	123456
