local isolate, task = require "neap.isolate", require "neap.task"
local function why(...) return (select(2, pcall(...)):gsub("^.-:%d+: ", "")) end

print(why(isolate.spawn, 1)) --> bad argument #1 to 'neap.isolate.spawn' (function or string expected, got number)
print(why(isolate.spawn, "x = = 1")) --> unexpected symbol near '='
print(why(isolate.spawn, "", 5):match "%((.*)%)") --> table expected, got number
print(why(isolate.spawn, "", { memroy = 1 }):match "%((.*)%)") --> unknown option 'memroy'
print(why(isolate.spawn, "", { timeout = -1 }):match "%((.*)%)") --> 'timeout' must be a number that is not negative
print(why(isolate.spawn, "", { memory = 0 / 0 }):match "%((.*)%)") --> 'memory' must be a number that is not negative
print(why(isolate.spawn, "", { sandbox = 1 }):match "%((.*)%)") --> 'sandbox' must be a boolean
print(why(isolate.channel, -1):match "%((.*)%)") --> capacity must not be negative, got -1

local child, channel = isolate.spawn("", { timeout = math.huge, reductions = math.huge }), isolate.channel()
print(why(child.join, task.current()):match "%((.*)%)") --> isolate expected, got task
print(why(channel.send, child):match "%((.*)%)") --> isolate channel expected, got isolate
print(why(task.select, { channel, child }):match "%((.*)%)") --> case 2 is neither a channel nor {channel, value}
print(why(task.atomic, channel.recv, channel)) --> attempt to wait inside task.atomic
child:join()
-- varies
