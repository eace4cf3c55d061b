-- A pool of workers with back-pressure and graceful shutdown: neap examples/worker_pool.lua [jobs]
-- The producer waits whenever the queue is full. On Ctrl-C or SIGTERM it stops, and every accepted job is finished.
local signal, task = require "neap.signal", require "neap.task"

local JOBS, WORKERS, QUEUE = tonumber(arg[1]) or math.maxinteger, 4, 8
local queue, stop = task.channel(QUEUE), signal.listen("INT", "TERM")
local accepted, finished, most_ahead = 0, 0, 0

local function work()
  for job in queue.recv, queue do
    task.sleep(0.001 * (job % 3)) -- stands for a query or a command
    finished = finished + 1
  end
end

print("working")
task.scope(function(scope)
  for _ = 1, WORKERS do scope:spawn(work) end
  local _ <close> = queue
  while accepted < JOBS and task.select { { queue, accepted + 1 }, stop } == 1 do
    accepted = accepted + 1
    most_ahead = math.max(most_ahead, accepted - finished)
  end
  stop:close() -- so that another signal cancels the workers
end)
print(("finished %d of %d jobs, with at most %d under way"):format(finished, accepted, most_ahead))
