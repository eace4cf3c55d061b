local task = require "neap.task"
-- varies

for _, seconds in ipairs{-1, 0, 1e-9, 1e-5, 0.002} do
  local start = task.now()
  task.sleep(seconds)
  assert(task.now() - start >= seconds)
end
