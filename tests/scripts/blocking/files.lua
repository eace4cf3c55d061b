-- varies
local task = require "neap.task"
task.daemon(task.sleep, math.huge)

local path = os.tmpname()
local file = assert(io.open(path, "w+"))
task.scope(function(scope)
  for writer = 1, 4 do
    scope:spawn(function()
      for _ = 1, 20 do file:write(writer, (" "):rep(5000), writer, "\n") end
    end)
  end
end)
print(file:seek("cur"), file:seek("set")) --> 400240	0
local whole = 0
for line in file:lines() do
  if #line == 5002 and line:sub(1, 1) == line:sub(-1) then whole = whole + 1 end
end
print(whole, file:write("end"):close()) --> 80	true
print(os.rename(path, path .. ".new"), io.open(path) == nil) --> true	true

-- A cancelled task can still clean up.
task.timeout(0.001, function()
  pcall(task.sleep, 100)
  io.open(path .. ".new", "a"):write("!"):close()
end)
print(io.lines(path .. ".new", "a")():sub(-4), os.remove(path .. ".new")) --> end!	true
print(io.open("/dev/full", "w"):write("x"):flush()) --> nil	No space left on device	28
