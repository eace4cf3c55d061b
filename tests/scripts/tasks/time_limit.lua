-- flags: --timeout 0.05
-- fails: timeout
-- varies
-- Time includes waiting, and no more Lua code runs afterwards.
local _ <close> = setmetatable({}, { __close = function() print("closed") end })
print(pcall(require("neap.task").sleep, 60))
