local stores = 0
local object = setmetatable({ level = 1, other = 0 }, {
  __index = { level = 1000 },
  __newindex = function(t, key, value) stores = stores + 1 rawset(t, key, value) end,
})
local function set(t, value) t.level = value end
local sum = 0
for i = 1, 6000 do
  set(object, i % 3)
  if i > 4000 and i % 100 == 0 then set(object, nil) end
  sum = sum + object.level
end
print(sum, stores) --> 25980	19

local plain, present = { flag = true }, 0
for i = 1, 6000 do
  if plain.flag then present = present + 1 end
  if i == 4000 then plain.flag = nil elseif i == 5000 then plain.flag = 0 elseif i == 5500 then plain.flag = false end
end
print(present) --> 4500
