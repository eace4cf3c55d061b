local function total(iterate, t)
  local sum = 0
  for _, v in iterate(t) do sum = sum + v end
  return sum
end
local function with_pairs(t) local sum = 0 for _, v in pairs(t) do sum = sum + v end return sum end
local list, sum = { 1, 2, 3 }, 0
for _ = 1, 3000 do sum = sum + total(ipairs, list) + with_pairs(list) end
print(sum) --> 36000

local extended = setmetatable({ 1 }, { __index = { nil, 20, 300 } })
print(total(ipairs, { 1, 2.5, nil, 4 }), total(ipairs, extended), total(pairs, { a = 1, b = 2, 3 })) --> 3.5	321	6
print(total(function() return coroutine.wrap(function() coroutine.yield(1, 7) end) end)) --> 7
print(with_pairs({ 1, nil, 3, x = 10, [2.5] = 100 }), with_pairs(setmetatable({}, { __pairs = function()
  return ipairs(list)
end }))) --> 114	6
pairs = function(t) return next, t, 1 end
print(with_pairs(list)) --> 5
