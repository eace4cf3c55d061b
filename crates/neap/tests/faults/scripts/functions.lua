local Vector = {}
Vector.__index = Vector
local function vector(x) return setmetatable({ x = x }, Vector) end
function Vector.__add(left, right) return vector(left.x + right.x) end
function Vector.__lt(left, right) return left.x < right.x end
function Vector.__eq(left, right) return left.x == right.x end
function Vector.__concat(left, right) return left.x .. right end
function Vector.__call(self, ...) return self.x, ... end
function Vector.__pairs(self) return next, { self.x }, nil end

local sum, counters = vector(0), {}
for index = 1, 12 do
  sum = sum + vector(index)
  counters[index] = function(...) index = index + select("#", ...) return index end
end
note(sum .. "!", sum < vector(1), sum == vector(78), counters[3](sum(1, 2)))
for _, value in pairs(sum) do note(value) end
for key in next, { 1, 2 }, nil, guard() do if key == 2 then break end end

local function descend(depth, ...)
  local held <close> = depth % 8 == 0 and guard() or nil
  if depth == 0 then error "planned" end
  return 1 + descend(depth - 1, depth, ...)
end
planned(xpcall(descend, debug.traceback, 30))

local function closer(action) return setmetatable({ token() }, { __close = function(self) self[1]:close() action() end }) end
planned(pcall(function()
  local first <close> = guard()
  local waits <close> = closer(task.yield)
  local fails <close> = closer(function() error "planned" end)
  local last <close> = guard()
  return 1, 2, 3
end))
debug.sethook(function() end, "l")
note(debug.getinfo(1, "l").currentline, (debug.getlocal(1, 2)))
debug.sethook()
