local function measure(x, text) return math.floor(x) + text:len() + (type(x) == "number" and 1 or 0) end
local function total()
  local sum = 0
  for i = 1, 3000 do sum = sum + measure(i / 2, "abc") end
  return sum
end
print(total()) --> 2262000
math.floor = math.ceil
print(total()) --> 2263500
string.len = function() return 1000 end
print(total()) --> 5254500
type = function() return "replaced" end
print(total()) --> 5251500
math = { floor = function() return 0 end }
print(total()) --> 3000000
getmetatable("").__index = { len = function() return 1 end }
print(total()) --> 3000
