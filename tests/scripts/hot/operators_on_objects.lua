local Vector = {}
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k) end
local function advance(position, velocity) return position + velocity * 2 end

local position = vector(0, 0)
for i = 1, 3500 do
  position = advance(position, vector(1, i == 3000 and 0.25 or 2))
  if i == 3200 then Vector.__mul = function(a) return a end end
end
print(position.x, position.y, getmetatable(position) == Vector, advance(1, 2)) --> 6700	13396.5	true	5
Vector.__add = nil
print(select(2, pcall(advance, position, position)):match("attempt.*"))
--> attempt to perform arithmetic on a table value (local 'position')
