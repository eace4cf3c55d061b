-- varies
-- skip: stress
local function dive(depth) return depth > 0 and dive(depth - 1) + 1 or 0 end
local function grown_by(before) return collectgarbage("count") - before end
collectgarbage()
collectgarbage("stop")
local before = collectgarbage("count")
local idle = coroutine.wrap(function(kept)
  local read = function() return kept end
  while true do coroutine.yield(dive(5e4), read()) end
end)
print(idle("kept")) --> 50000	kept
print(grown_by(before) > 1000) --> true
collectgarbage()
print(grown_by(before) < 100) --> true
print(idle()) --> 50000	kept
