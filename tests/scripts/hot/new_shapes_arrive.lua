local function weigh(p) return p.x * 10 + p.y end
local function move(p) p.x = p.x + 1 end
local sum, point = 0, { x = 0, y = 1 }
for _ = 1, 4000 do move(point) sum = sum + weigh(point) end
print(sum) --> 80024000

local dictionary = { x = 7, y = 8 }
for i = 1, 100 do dictionary["key" .. i] = i end
local others = {
  { y = 2, x = 1 }, { z = 0, x = 3, y = 4 }, { 1, 2, x = 5, y = 6.5 }, { a = 1, b = 2, y = 3, x = 4 }, dictionary,
  setmetatable({ y = 1 }, { __index = { x = 9 } }), point,
}
sum = 0
for i = 1, 3000 do
  local p = others[i % #others + 1]
  move(p)
  sum = sum + weigh(p)
end
print(sum, (pcall(weigh, { x = 1 })), (pcall(weigh, 5)), (pcall(weigh, "text"))) --> 23698825.5	false	false	false
