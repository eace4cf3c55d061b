local function cause(action) return select(2, pcall(action)):match "%b()" end

local object = {}
print(cause(function() return ~"step\0more" end)) --> (constant 'step')
print(cause(function() return object["key\0more"].inner end)) --> (field 'key')
print(cause(function() _ENV["name\0more"]() end)) --> (global 'name')
