-- varies
-- skip: stress
local function kibibytes_held(...)
  collectgarbage()
  local before, stopped = collectgarbage "count", coroutine.create(...)
  coroutine.resume(stopped, select(2, ...))
  collectgarbage()
  return collectgarbage "count" - before, stopped
end

local piece = ("x"):rep(100000)
local pieces = setmetatable({ piece, piece, piece, piece, piece }, { __index = coroutine.yield })
print(kibibytes_held(table.concat, pieces, "", 1, 6) > 400) --> true
print(kibibytes_held(table.sort, { piece:byte(1, 20000) }, coroutine.yield) > 600) --> true
