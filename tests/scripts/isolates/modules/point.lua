local M = { loads = (LOADS or 0) + 1 }
LOADS = M.loads

M.Point = {}
M.Point.__index = M.Point

function M.Point:length() return math.sqrt(self.x ^ 2 + self.y ^ 2) end

function M.new(x, y) return setmetatable({ x = x, y = y }, M.Point) end

return M
