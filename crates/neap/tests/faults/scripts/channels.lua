local jobs, results, idle, total = task.channel(), task.channel(2), task.channel(math.huge), 0
local permits = task.semaphore(1)
task.scope(function(scope)
  for _ = 1, 3 do
    scope:spawn(function()
      local held <close> = guard()
      for job in jobs.recv, jobs do
        local permit <close> = permits:acquire()
        task.select { { results, { job.number * 2, job.token } }, task.channel() }
      end
    end)
  end
  scope:spawn(function()
    local closing <close> = jobs
    for number = 1, 6 do jobs:send { number = number, token = token() } end
  end)
  for _ = 1, 6 do
    local _, result = task.select { idle, results, timeout = 1e7 }
    total = total + result[1]
  end
end)
note(total, task.select { idle, timeout = 0.001 })
for number = 1, 40 do idle:send(number) end
note(#idle, idle:recv())
