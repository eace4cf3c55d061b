local escaped, sum = {}, 0
for i = 1, 5000 do
  local point = { x = i, y = i * 0.5 }
  point.x = point.x + 1
  if i > 4000 and i % 400 == 0 then escaped[#escaped + 1] = point end
  point.y = point.y + 1
  sum = sum + point.x + point.y
end
print(sum, #escaped, escaped[1].x, escaped[1].y, escaped[2].x, escaped[1] ~= escaped[2])
--> 18763750.0	2	4401	2201.0	4801	true

-- A table that is rebuilt on a rare path keeps its identity, nesting, cycles and metatable.
local Box = { __index = { kind = "box" } }
local function build(i)
  local inner = { i, i + 1 }
  local outer = setmetatable({ left = inner, right = inner }, Box)
  inner.owner = outer
  if i == 4500 then return outer end
  return outer.left[1] + outer.right[2]
end
local kept
sum = 0
for i = 1, 4600 do
  local result = build(i)
  if type(result) == "table" then kept = result else sum = sum + result end
end
print(sum, kept.left == kept.right, kept.left.owner == kept, #kept.left, kept.left[2], kept.kind)
--> 21160199	true	true	2	4501	box
