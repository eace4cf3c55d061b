-- varies
local task = require "neap.task"

local fifo = os.tmpname()
os.execute(("rm %s && mkfifo %s"):format(fifo, fifo))
local opening = task.spawn(io.open, fifo)
local output = assert(io.open(fifo, "w"))
local input = assert(opening:join())
os.remove(fifo)

-- A cancelled read loses nothing.
output:write("par"):flush()
print(task.timeout(0.002, input.read, input)) --> false	timeout
output:write("t\n"):flush()
print(input:read()) --> part

-- Writes that fill the pipe wait for the reader, and stay whole.
for _, letter in ipairs { "a", "b", "c" } do
  task.spawn(function()
    local piece = letter:rep(70000)
    output:write(piece, piece, "\n"):flush()
  end)
end
local whole = 0
for _ = 1, 3 do
  local line = input:read()
  if line == line:sub(1, 1):rep(140000) then whole = whole + 1 end
end
print(whole) --> 3

-- Closing wakes the reader.
local reader = task.spawn(input.read, input)
repeat task.yield() until reader:status() == "waiting"
input:close()
print(reader:join()) --> nil	Bad file descriptor	9
output:close()
