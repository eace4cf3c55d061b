---@meta neap.signal

---@class neap.signal
local signal = {}

---@alias neap.SignalName "HUP"|"INT"|"QUIT"|"TERM"|"USR1"|"USR2"|"WINCH"

---Until it is closed, the channel receives these signals' names, and they have no other effect.
---@param name neap.SignalName
---@param ... neap.SignalName
---@return neap.Channel
---@nodiscard
function signal.listen(name, ...) end

return signal
