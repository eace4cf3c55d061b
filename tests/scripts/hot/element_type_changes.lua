local values = {}
for i = 1, 4000 do values[i] = i end
local function total()
  local sum = 0
  for i = 1, #values do sum = sum + values[i] end
  return sum
end
print(total()) --> 8002000
values[3000] = "3000"
print(total()) --> 8002000
values[3500] = 0.5
print(total()) --> 7998500.5
values[3999] = setmetatable({}, { __add = function() return 0 end })
print(total()) --> 4000
values[3999] = false
print(select(2, pcall(total)):match("attempt to perform arithmetic on a %a+ value"))
--> attempt to perform arithmetic on a boolean value
