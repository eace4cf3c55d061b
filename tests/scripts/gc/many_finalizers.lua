-- Finding them takes many steps, while more are registered. Each runs once, the newest of a cycle first.
-- varies
local order, kept = {}, {}
local meta = { __gc = function(object) order[#order + 1] = object[1][1] end }
local function make(count)
  local all = {}
  for i = 1, count do all[i] = setmetatable({ { i } }, meta) end
  for i = 10, count, 10 do kept[#kept + 1] = all[i] end
end
make(3000)
local idle = { __gc = function() end }
while #order < 2700 do
  kept[#kept + 1] = setmetatable({}, idle)
  for _ = 1, 50 do local _ = { {}, {} } end
end
local is_descending = true
for i = 2, #order do is_descending = is_descending and order[i] < order[i - 1] and order[i] % 10 ~= 0 end
print(#order, is_descending) --> 2700	true
