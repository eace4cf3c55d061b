local task = require "neap.task"
-- flags: --clock virtual

local a, b = task.channel(), task.channel()
local function later(...) task.spawn(function(f, ...) task.sleep(1); f(...) end, ...) end
print(task.select{a, b, timeout = 0}, task.select{a, {b, 1}, timeout = 1}, task.select{timeout = 1}) --> nil	nil	nil
later(b.send, b, "x")
print(task.select{a, b, timeout = 1000}) --> 2	x	true
later(function() print(b:recv()) end) --> y	true
print(task.select{b, {a, "z"}, {b, "y"}}) --> 3	nil	true
print(task.select{a, b, timeout = 0}, task.now() // 1) --> nil	4.0
later(a.close, a)
print(task.select{b, a}) --> 2	nil	false
later(b.close, b)
print(pcall(task.select, {{b, 1}})) --> false	send on a closed channel

local counts = {0, 0}
for _ = 1, 200 do
  local index = task.select{a, b}
  counts[index] = counts[index] + 1
end
print(counts[1] > 60, counts[2] > 60) --> true	true
