-- What every script can use, and the functions by which the host runs and ends it.
local script = ...
task = require "neap.task"
local mutex, victim, notes = task.mutex(), nil, nil

-- Adds to the script's answer.
function note(...)
  for index = 1, select("#", ...) do notes[#notes + 1] = tostring((select(index, ...))) end
  return ...
end

-- For the results of a `pcall` whose error says "planned". Any other is passed on.
function planned(_, problem)
  if type(problem) ~= "string" or not problem:find "planned" then error(problem, 0) end
end

return {
  run = function()
    victim, notes = task.current(), {}
    local held <close> = mutex:lock()
    local outer <close> = guard()
    local is_done, why = task.timeout(1e6, script)
    return is_done and table.concat(notes, " ") or why
  end,
  cancel = function() return victim and victim:cancel() end,
  kill = function() return victim and victim:kill() end,
  forget = function() victim, notes = nil, nil end,
}
