local isolate, task = require "neap.isolate", require "neap.task"
local channel, thread = isolate.channel(1), coroutine.create(print)
local function why(...) print((select(2, pcall(...)):match "cannot copy (.*)":gsub(" to another isolate", ""))) end

why(channel.send, channel, { a = { 1, { ["b c"] = thread } } }) --> a coroutine (thread), at message.a[2]["b c"]
why(channel.send, channel, { [task.channel()] = 1 }) --> a task.channel, at message<key>
why(channel.send, channel, setmetatable({}, { log = io.tmpfile() })) --> a userdata (FILE*), at message<metatable>.log
why(isolate.spawn, function() return thread end) --> a coroutine (thread), at function<upvalue thread>
why(isolate.spawn, print, nil, 1, { task.current() }) --> a userdata (task), at arguments[2][1]
why(task.select, { { channel, coroutine.wrap(print) } }) --> a built-in or host function with state of its own, at message
print(#channel) --> 0
-- varies
