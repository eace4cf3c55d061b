-- Under a limit of 3 MiB. An API call that is left half way frees what it has copied.
local c, task = require "probe", require "neap.task"
local ROUNDS = 64
local function resident_bytes()
  local file <close> = io.open("/proc/self/status")
  return file:read("a"):match("VmRSS:%s*(%d+)") * 1024
end
local leaks = {}
local function check(name, bytes, expected, action)
  action()
  local before = resident_bytes()
  for _ = 1, ROUNDS do
    local has_returned, message = action()
    assert(not has_returned and message == expected, name)
  end
  if resident_bytes() - before > ROUNDS * bytes * 3 / 4 then leaks[#leaks + 1] = name end
end

local text = ("x"):rep(1 << 19)
local function stop() error("stop", 0) end
local function reader(last)
  local has_given
  return function() if has_given then last() end has_given = true return text end
end
check("load", #text, "stop", function() return pcall(c.copying, "load", nil, reader(stop)) end)
check("cancelled load", #text, "timeout", function()
  return task.timeout(0.002, c.copying, "load", nil, reader(function() task.sleep(60) end))
end)
local large = load("return '" .. text .. "'")
check("dump", #text, "stop", function() return pcall(c.copying, "dump", large, stop) end)
c.pass_warnings()
on_warning = stop
check("warning", #text, "stop", function() return pcall(c.warning, text) end)

for _, name in ipairs{"gsub", "format", "error", "traceback"} do
  check(name, 4 << 20, "not enough memory", function() return pcall(c.copying, name) end)
end
assert(#leaks == 0, table.concat(leaks, ", "))
