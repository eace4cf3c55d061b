local Slow, Fast = { speed = function() return 1 end }, { speed = function() return 1000 end }
Slow.__index, Fast.__index = Slow, Fast
local mover = setmetatable({ id = 1 }, Slow)
local function travel()
  local distance = 0
  for i = 1, 5000 do
    distance = distance + mover:speed()
    if i == 4000 then setmetatable(mover, Fast) end
  end
  return distance
end
print(travel()) --> 1004000
setmetatable(mover, nil)
print(select(2, pcall(travel)):match("attempt.*")) --> attempt to call a nil value (method 'speed')

-- A plain table gains handlers while a loop is using it.
local list, sum = { 1, 2, 3 }, 0
for i = 1, 5000 do
  list[5] = nil
  sum = sum + #list + (list[4] or 0)
  if i == 4000 then
    setmetatable(list, {
      __len = function() return 100 end,
      __index = function() return 10000 end,
      __newindex = function() sum = sum + 0.5 end,
    })
  end
end
print(sum) --> 10112500.0
