local function class(parent)
  local c = setmetatable({}, { __index = parent, __call = function(c, ...)
    local self = setmetatable({}, c)
    self:init(...)
    return self
  end })
  c.__index = c
  return c
end

local Shape = class()
function Shape:init(name) self.name = name end
function Shape:describe() return self.name .. " " .. self:area() end
local Rectangle = class(Shape)
function Rectangle:init(w, h) Shape.init(self, "rectangle") self.w, self.h = w, h end
function Rectangle:area() return self.w * self.h end
local Square = class(Rectangle)
function Square:init(side) Rectangle.init(self, side, side) self.name = "square" end

local rectangle, square = Rectangle(2, 3), Square(1.5)
print(rectangle:describe(), square:describe()) --> rectangle 6	square 2.25
function square:area() return "unknown" end
print(square:describe(), Square(2):describe()) --> square unknown	square 4
