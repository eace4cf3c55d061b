local task = require "neap.task"
-- interleaves
-- fails: main_error_cancels.lua:10: stop

task.spawn(function()
  local _ <close> = setmetatable({}, {__close = function(_, why) print(why.kind) end}) --> cancelled
  while true do end
end)
task.yield()
error("stop")
