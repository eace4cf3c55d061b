local c = require "probe"
print(c.call(-1, math.modf, 1.5))
print(c.call(3, type, 1))
print(c.protect(nil, error, "plain"))
print(c.protect(string.upper, error, "handled"))
print(c.protect(string.upper, c.call, -1, select, 2, "a", "b", "c"))
print(c.protect(nil, c.call, 0, c.call, 0, nil))
local function recurse() c.call(0, recurse) end
print(select(2, pcall(recurse)):match("stack overflow"))
local function grow(depth) return depth == 0 and 0 or 1 + grow(depth - 1) end
print(c.deep(function() return grow(5000) end))

local function closable(name)
  return setmetatable({}, { __close = function(_, error) print("closed", name, error) end })
end
print(c.closing(false, closable "first", closable "second", closable "third"))
print(pcall(c.closing, true, closable "first", false, closable "third"))
print(pcall(c.closing, true, 1, 2, 3))
