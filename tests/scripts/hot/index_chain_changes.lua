local root, other_root = { value = 1 }, { value = 100 }
local middle_meta = { __index = root }
local middle = setmetatable({}, middle_meta)
local leaf_meta = { __index = middle }
local leaf = setmetatable({}, leaf_meta)
local function total()
  local sum = 0
  for _ = 1, 2500 do sum = sum + (leaf.value or -1) end
  return sum
end
print(total(), total()) --> 2500	2500
root.value = 2
print(total()) --> 5000
middle.value = 10
print(total()) --> 25000
middle.value = nil
print(total()) --> 5000
middle_meta.__index = other_root
print(total()) --> 250000
rawset(leaf_meta, "__index", function(_, key) return #key end)
print(total()) --> 12500
leaf_meta.__index = nil
print(total()) --> -2500
