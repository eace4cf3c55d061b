local function run()
  local step, sum = 1, 0
  local function maybe_change(i)
    if i == 4000 then step = 100 elseif i == 5000 then step = 0.5 end
  end
  for i = 1, 6000 do
    local before = step
    maybe_change(i)
    sum = sum + before + step
  end
  return sum
end
print(run()) --> 208999.5

-- The change comes from a metamethod and from another coroutine, where no call to a known function shows it.
local level, sum = 1, 0
local trap = setmetatable({ 0 }, { __index = function() level = level + 10 return 0 end })
local raise = coroutine.wrap(function() level = level + 1000 end)
for i = 1, 6000 do
  sum = sum + trap[i == 4000 and 2 or 1]
  if i == 5000 then raise() end
  sum = sum + level
end
print(sum) --> 1027010
