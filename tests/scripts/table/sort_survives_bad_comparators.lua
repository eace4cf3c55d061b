-- Answers at random, or changes to the list, may give any order. They never give a hang or a crash.
math.randomseed(2)
local function list()
  local t = {}
  for i = 1, 100 do t[i] = i end
  return t
end

local t = list()
pcall(table.sort, t, function() return math.random(2) == 1 end)
table.sort(t)
print(table.concat(t) == table.concat(list())) --> true

pcall(table.sort, t, function()
  t[math.random(200)] = math.random(2) == 1 and {} or nil
  return math.random(2) == 1
end)
pcall(table.sort, { 3, 0 / 0, 1, 0 / 0, 2 })
