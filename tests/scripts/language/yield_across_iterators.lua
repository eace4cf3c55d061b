local function asking(_, i)
  local reply = coroutine.yield("after " .. i)
  if reply then return i + 1, reply end
end
local resume = coroutine.wrap(function()
  local seen = {}
  for i, reply in asking, nil, 0 do seen[i] = reply end
  return table.concat(seen, "+")
end)
print(resume(), resume("a"), resume("b"), resume(nil)) --> after 0	after 1	after 2	a+b

local direct = coroutine.wrap(function()
  local sum = 0
  for v in coroutine.yield, "state", 0 do sum = sum + v end
  return sum
end)
print(direct()) --> state	0
print(direct(5)) --> state	5
print(direct(nil)) --> 5

local function walk(tree)
  if type(tree) ~= "table" then return coroutine.yield(tree) end
  for _, child in ipairs(tree) do walk(child) end
end
local leaves = {}
for leaf in coroutine.wrap(walk), { 1, { { 2, 3 }, {}, { { 4 } } }, 5 } do leaves[#leaves + 1] = leaf end
print(table.concat(leaves, " ")) --> 1 2 3 4 5
