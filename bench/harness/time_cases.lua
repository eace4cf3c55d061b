-- Runs a file that returns a list of `{name, function}`, and prints the nanoseconds that one call of each takes.
local LEAST_SECONDS = 0.01

local function time(case, count)
  local start = os.clock()
  for _ = 1, count do case() end
  return os.clock() - start
end

for _, entry in ipairs(dofile(arg[1])) do
  local name, case = entry[1], entry[2]
  collectgarbage()
  local count, seconds = 1, time(case, 1)
  while seconds < LEAST_SECONDS do
    count = count * 2
    seconds = time(case, count)
  end
  io.stdout:write(("%.2f\t%s\n"):format(1e9 * math.min(seconds, time(case, count)) / count, name))
end
