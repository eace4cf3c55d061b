local task = require "neap.task"

local function try(f) print((select(2, pcall(f)):gsub("^.-: ", ""))) end
local ch = task.channel()
try(function() task.channel(-1) end) --> bad argument #1 to 'channel' (capacity must not be negative, got -1)
try(function() task.channel(1.5) end) --> bad argument #1 to 'channel' (number has no integer representation)
try(function() task.sleep(0 / 0) end) --> bad argument #1 to 'sleep' (delay is NaN)
try(function() task.sleep() end) --> bad argument #1 to 'sleep' (number expected, got no value)
try(function() task.spawn(1) end) --> bad argument #1 to 'spawn' (function expected, got number)
try(function() task.timeout(1) end) --> bad argument #2 to 'timeout' (function expected, got no value)
try(function() task.current():join() end) --> a task cannot join itself
try(function() task.current().join(ch) end) --> bad argument #1 to 'join' (task expected, got channel)
try(function() ch.recv() end) --> bad argument #1 to 'recv' (channel expected, got no value)
try(function() ch:send() end) --> bad argument #1 to 'send' (value expected)
try(function() task.select{} end) --> bad argument #1 to 'select' (no case and no timeout)
try(function() task.select{ch, 1} end) --> bad argument #1 to 'select' (case 2 is neither a channel nor {channel, value})
try(function() task.select{timeout = 0 / 0} end) --> bad argument #1 to 'select' (timeout is NaN)
try(function() task.semaphore(0) end) --> bad argument #1 to 'semaphore' (permits must be from 1 to 4294967295, got 0)
try(function() task.mutex().lock(task.semaphore(1)) end) --> bad argument #1 to 'lock' (mutex expected, got semaphore)
