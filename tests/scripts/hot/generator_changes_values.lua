local function produce()
  for i = 1, 4000 do coroutine.yield(i) end
  coroutine.yield(0.5, 100)
  coroutine.yield("7")
  pcall(function() for i = 1, 500 do coroutine.yield(i, i, i) end error("caught") end)
  error("exhausted", 0)
end
local sum = 0
local ok, err = pcall(function()
  for a, b in coroutine.wrap(produce) do sum = sum + a + (b or 0) end
end)
print(ok, err:match("exhausted"), sum) --> false	exhausted	8252607.5

-- Many coroutines are suspended in the same compiled loop.
local workers = {}
for id = 1, 10 do
  workers[id] = coroutine.wrap(function()
    local total = id == 10 and 0.5 or id
    while true do total = total + coroutine.yield(total) end
  end)
end
sum = 0
for i = 1, 4000 do sum = sum + workers[i <= 3000 and i % 9 + 1 or i % 10 + 1](i) end
print(sum) --> 1120794903.0
