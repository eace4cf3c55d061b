-- fails: described by __tostring
print("before") --> before
error(setmetatable({}, { __tostring = function() return "described by __tostring" end }))
