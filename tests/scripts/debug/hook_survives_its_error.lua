local events = {}
local function victim() end
local closer = setmetatable({}, { __close = function() end })

debug.sethook(function()
  local info = debug.getinfo(2, "nf")
  events[#events + 1] = info.func == victim and "victim" or info.func == type and "type" or nil
  pcall(type, "no hook runs in here")
  if info.func == victim then error("from the hook", 0) end
end, "c")
local _, first = pcall(victim)
type(1)
local _, second = xpcall(function() local _ <close> = closer victim() end, debug.traceback)
type(2)
debug.sethook()
print(first, second:find("in hook '?'", 1, true) ~= nil) --> from the hook	true
print(table.concat(events, " ")) --> victim type victim type
