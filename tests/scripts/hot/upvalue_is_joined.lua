local spare
local function assign(value) spare = value end
local function count()
  local item, sum = { size = 1 }, 0
  local function peek() return item end
  debug.upvaluejoin(assign, 1, peek, 1)
  for i = 1, 3000 do
    if i == 2900 then assign("four") end
    sum = sum + (item.size or #item)
  end
  return sum
end
print(count()) --> 3303
