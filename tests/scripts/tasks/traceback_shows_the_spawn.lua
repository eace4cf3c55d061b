-- varies
local task = require "neap.task"

local function nap() task.sleep(0.001) end
local first = task.spawn(nap)
local _, second = pcall(task.spawn, nap)
task.yield()
print(first:traceback():match "[^\t]*$") --> traceback_shows_the_spawn.lua:5: spawned here
second:join()
print(second:traceback():match "[^\t]*$") --> traceback_shows_the_spawn.lua:6: spawned here
print(task.current():traceback():find "spawned") --> nil
