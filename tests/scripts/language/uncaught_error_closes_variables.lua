-- fails: fatal
local guard <close> = setmetatable({}, { __close = function(_, err) print("closed", err ~= nil) end })
error("fatal") --> closed	true
