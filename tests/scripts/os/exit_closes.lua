local kept = setmetatable({}, { __gc = function() print("finalized") end })
local _ <close> = setmetatable({}, { __close = function(_, error) print("outer", error) end })
local _ <close> = setmetatable({}, { __close = function() error("inner", 0) end })
coroutine.wrap(os.exit)(true, true)
print("not reached", kept)
--> outer	inner
--> finalized
