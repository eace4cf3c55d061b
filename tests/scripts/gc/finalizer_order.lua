-- varies
-- Objects that die together are finalized in the reverse order of their setmetatable calls.
local order, holder = {}, {}
local meta = { __gc = function(object) order[#order + 1] = object.name end }
local function fill()
  local objects = { { name = "a" }, { name = "b" }, { name = "c" }, { name = "d" } }
  for _, i in ipairs { 2, 4, 1, 3 } do setmetatable(objects[i], meta) end
  holder.objects = objects
end
fill()
collectgarbage()
print(#order) --> 0
holder.objects = nil
collectgarbage()
print(table.concat(order, " ")) --> c a d b
collectgarbage()
print(#order) --> 4
