-- flags: --sandbox
-- The standard files that a sandbox leaves out must not be finalized at its expense.
local own = require("neap.task").current()
local function cost_of_garbage()
  local before = own:reductions()
  for length = 1, 100 do local _ = ("x"):rep(20000 + length) end
  return own:reductions() - before
end
io.write(cost_of_garbage() - cost_of_garbage(), "\n") --> 0
