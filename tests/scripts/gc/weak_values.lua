-- varies
local kept = {}
local weak = setmetatable({}, { __mode = "v" })
local function fill()
  local captured = 1
  weak[1], weak[2], weak[3] = {}, kept, coroutine.create(print)
  weak.closure, weak[{}] = function() return captured end, kept
  weak.number, weak.boolean, weak.builtin = 1.5, false, print
  weak.short, weak.long = ("s"):rep(3), ("l"):rep(100)
end
fill()
collectgarbage()
print(weak[1], weak[2] == kept, weak[3], weak.closure) --> nil	true	nil	nil
print(weak.number, weak.boolean, weak.builtin == print, weak.short, #weak.long) --> 1.5	false	true	sss	100

local count = 0
for _ in pairs(weak) do count = count + 1 end
print(count) --> 7
