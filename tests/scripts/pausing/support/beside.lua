local task = require "neap.task"

-- Calls a built-in while `sibling` waits for a turn. Tells whether it got one, and gives the built-in's first result.
-- Nothing between the spawn and the return can be preempted, except the built-in itself.
return function(sibling, builtin, ...)
  local has_run = false
  task.spawn(function()
    has_run = true
    if sibling then sibling() end
  end)
  local result = builtin(...)
  return has_run, result
end
