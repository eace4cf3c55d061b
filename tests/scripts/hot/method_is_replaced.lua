local Base = {}
Base.__index = Base
function Base:step() return self.size end
local Derived = setmetatable({}, Base)
Derived.__index = Derived
local object = setmetatable({ size = 1 }, Derived)

local changes = {
  [4000] = function() function Base:step() return self.size * 10 end end,
  [5000] = function() function Derived:step() return Base.step(self) * 10 end end,
  [6000] = function() function object:step() self.step = nil return 0.5 end end,
  [7000] = function() Derived.step = nil end,
}
local sum = 0
for i = 1, 8000 do
  sum = sum + object:step()
  if changes[i] then changes[i]() end
end
print(sum) --> 223900.5
