-- varies
local function farewell(name) return setmetatable({}, { __gc = function() print("finalized " .. name) end }) end
first_global = farewell("first")
second_global = farewell("second")
print("end of script")
--> end of script
--> finalized second
--> finalized first
