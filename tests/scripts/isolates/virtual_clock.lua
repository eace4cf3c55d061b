-- flags: --clock virtual
-- varies
local isolate, task = require "neap.isolate", require "neap.task"
local order = isolate.channel(math.huge)
for _, hours in ipairs { 3, 1, 2 } do
  isolate.spawn(function() task.sleep(hours * 3600) order:send(task.now() // 3600) end)
end
print(order:recv(), order:recv(), order:recv(), task.now() // 3600) --> 1.0	2.0	3.0	3.0

-- Time does not jump while a child works, but its work takes time.
local worker = isolate.spawn "for _ = 1, 3000 do end return 'finished'"
print(task.timeout(1, worker.join, worker)) --> true	finished
local spinner = isolate.spawn "while true do end"
print(task.timeout(0.0001, spinner.join, spinner)) --> false	timeout
spinner:kill()

-- A child's timeout counts that time too.
local sleeper, started = isolate.spawn(task.sleep, { timeout = 3600 }, 7200), task.now()
print(select(2, pcall(sleeper.join, sleeper)).kind, (task.now() - started + 1) // 3600) --> timeout	1.0
print(isolate.spawn(function() task.sleep(1800) return "in time" end, { timeout = 3600 }):join()) --> in time
