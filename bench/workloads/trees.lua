-- Binary trees, made and dropped beside one that lives on: allocation and recursion, and nothing else.
local ROUNDS = math.ceil(16 * tonumber((...) or 1))

local function grow(depth)
  if depth == 0 then return {} end
  return { grow(depth - 1), grow(depth - 1) }
end

local function count(tree)
  if tree[1] then return 1 + count(tree[1]) + count(tree[2]) end
  return 1
end

local kept, total = grow(15), 0
for depth = 4, 14, 2 do
  for _ = 1, ROUNDS * 2 ^ (14 - depth) do total = total + count(grow(depth)) end
end
print(string.format("trees %d", total + count(kept)))
