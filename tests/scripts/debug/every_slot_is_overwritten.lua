-- At some point in each run, a hook overwrites every variable that it can reach. Errors are fine; a crash is not.
-- varies: a loop whose limit has become an object counts by its address
local sethook, getinfo, getlocal, setlocal = debug.sethook, debug.getinfo, debug.getlocal, debug.setlocal
local object = setmetatable({}, { __close = type, __concat = type, __call = type })

local function victim(...)
  local _ <close> = object
  local list = { 1, select(1, ...) }
  for index = 1, 2 do list[index] = object .. index .. "x" end
  for key, value in next, list do xpcall(error, function() return key, value end) end
  table.sort({ 2, 1 }, function(a, b) return a < b end)
  return ("a"):gsub(".", function(...) return ... end), coroutine.wrap(type)(1), ...
end

local junk = { 7, "text", object, victim, 0.5, false }
local runs = 0
for moment = 1, 110 do
  local thread, events = coroutine.create(victim), 0
  sethook(thread, function()
    events = events + 1
    if events > 300 then error("enough") end
    if events ~= moment then return end
    for level = 2, 9 do
      for number = -2, getinfo(level, "") and 24 or -3 do
        local _, old = getlocal(level, number)
        setlocal(level, number, junk[(moment + number) % 7] or old)
      end
    end
  end, "cr", 1)
  coroutine.resume(thread, 1, 2)
  debug.traceback(thread)
  sethook(thread)
  coroutine.close(thread)
  runs = runs + 1
end
print(runs) --> 110
