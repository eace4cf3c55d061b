local lpeg, task = require "lpeg", require "neap.task"
local closed = 0
local endless = lpeg.Cmt(1, function()
  local _ <close> = setmetatable({}, { __close = function() closed = closed + 1 end })
  while true do end
end)
local function round()
  for _ = 1, 20 do assert(select(2, task.timeout(1e-5, lpeg.match, endless, "x")) == "timeout") end
  collectgarbage()
  return collectgarbage("count")
end
local first = round()
assert(round() < first + 16 and closed == 40)
