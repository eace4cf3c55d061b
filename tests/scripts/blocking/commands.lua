-- varies
local task = require "neap.task"

-- Each of the two ends only once the other has got on.
local fifo = os.tmpname()
os.execute(("rm %s && mkfifo %s"):format(fifo, fifo))
local reader = task.spawn(os.execute, "read status < " .. fifo .. "; exit $status")
assert(io.open(fifo, "w")):write("7\n"):close()
print(reader:join()) --> nil	exit	7

local loader = task.spawn(dofile, fifo)
task.yield()
assert(io.open(fifo, "w")):write("return 42"):close()
print(loader:join()) --> 42
os.remove(fifo)

print(task.timeout(0.002, os.execute, "exec sleep 100")) --> false	timeout
print(task.timeout(0.002, function()
  local pipe <close> = io.popen("exec sleep 100")
  return pipe:read()
end)) --> false	timeout
print(task.atomic(os.execute, "exit 3")) --> nil	exit	3
