-- A warning function may use the API, whoever warns.
local c = require "probe"
c.pass_warnings()
on_warning = print
warn("one", 2, "three")
c.warning("from C")
coroutine.wrap(warn)("from a coroutine")

function on_warning(piece) if piece == "outer" then warn("inner") end print(piece) end
warn("outer")

function on_warning(piece) error(piece, 0) end
print(pcall(warn, "raised", "never seen"))
print(pcall(c.warning, "raised in C"))

-- Stock Lua gives this warning in several pieces.
local text = ""
function on_warning(piece) text = text .. piece end
setmetatable({}, {__gc = function() error("failed", 0) end})
collectgarbage()
print(text)

function on_warning(piece) print(piece) return true end
warn("last", "never seen")
warn("nor this")
