-- skip: stress
-- Copying the whole string each time would cost about 15 million reductions in each loop.
local task = require "neap.task"
local function is_linear(work)
  local worker = task.spawn(work)
  worker:join()
  return worker:reductions() < 100000
end
local piece, text = ("x"):rep(40), ""
print(is_linear(function() for _ = 1, 10000 do text = text .. piece end end), #text) --> true	400000
print(is_linear(function() while #text > 0 do text = text:sub(41) end end), #text) --> true	0
print(is_linear(function() for _ = 1, 10000 do text = piece .. text end end), #text) --> true	400000
