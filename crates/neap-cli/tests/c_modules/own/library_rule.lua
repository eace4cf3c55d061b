local c, task = require "probe", require "neap.task"
package.preload.worker = load [[return function() for _ = 1, 30000 do end end]]
local function most_inside(callback)
  local most = 0
  task.scope(function(scope)
    for _ = 1, 3 do
      scope:spawn(function()
        for _ = 1, 2 do
          local inside = c.exclusive(callback)
          most = math.max(most, inside)
        end
      end)
    end
  end)
  return most
end
-- Preempted in library code, a task holds the C module below it too. Waiting of its own accord, it does not.
assert(most_inside(require "worker") == 1)
assert(most_inside(function() task.sleep(0.01) end) == 3)

-- A return into the module waits for its holder as well.
package.preload.holder = load [[return function(state) state.is_held = true for _ = 1, 90000 do end state.is_held = false end]]
local state, hold = {}, require "holder"
local returning = task.spawn(function()
  c.call(0, function() repeat task.yield() until state.is_held end)
  return state.is_held
end)
task.yield()
task.spawn(c.call, 0, hold, state)
assert(returning:join() == false)
