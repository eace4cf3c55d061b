-- fails: waiting to receive from an isolate
-- varies
local isolate = require "neap.isolate"
local channel = isolate.channel()
isolate.spawn(function() channel:recv() end):join()
