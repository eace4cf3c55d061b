local isolate = require "neap.isolate"
local requests, replies = isolate.channel(1), isolate.channel(1)
local held <close> = guard()
local child <close> = isolate.spawn(function(factor)
  local request = requests:recv()
  replies:send { request.apply(factor), request.text, request }
  return "done", { factor }
end, { daemon = true }, 3)

local message = { text = ("x"):rep(400), library = string, apply = function(n) return n * 2 end }
message.own = setmetatable({ message, 1, 2.5 }, { __index = message })
requests:send(message)
note((child:join()))
local _, reply = task.select { replies, task.channel() }
note(reply[1], #reply[2], reply[3].own[1] == reply[3])
local failing <close> = isolate.spawn "error 'planned'"
planned(pcall(failing.join, failing))
