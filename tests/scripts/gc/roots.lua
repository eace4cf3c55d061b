-- varies
-- Each value is reachable by one route only while a collection runs and its memory is reused.
local function churn()
  collectgarbage()
  for i = 1, 20 do local _ = { "noise" .. i } end
  return ""
end
local function box(text) return { text .. "!" } end

print((function(...) churn() return (...)[1] end)(box("vararg"))) --> vararg!
print((function(a, _, b) return a[1], b[1] end)(box("pending"), churn(), box("argument"))) --> pending!	argument!
print(({ box("constructor"), churn() })[1][1], box("operand")[1] .. churn()) --> constructor!	operand!

local inherits = setmetatable({}, { __index = box("metatable") })
local key_only = { [box("key")] = true }
local closure = (function(v) return function() return v[1] end end)(box("upvalue"))
local paused = coroutine.wrap(function(v) coroutine.yield() return v[1] end)
paused(box("suspended"))
churn()
print(inherits[1], next(key_only)[1], closure(), paused()) --> metatable!	key!	upvalue!	suspended!

local churns_on_close = setmetatable({}, { __close = churn })
print((function() local _ <close> = churns_on_close return box("result") end)()[1]) --> result!
print(select(2, pcall(function() local _ <close> = churns_on_close error(box("error")) end))[1]) --> error!
print(load("collectgarbage() return 'constant of a nameless chunk'")()) --> constant of a nameless chunk
print((("ab"):rep(2):gsub("%a", function(c) churn() return c:upper() .. "." end))) --> A.B.A.B.
