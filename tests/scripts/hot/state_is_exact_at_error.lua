-- Stores before the failing operation have happened once, and those after it not at all.
local state, before, after = { count = 0 }, 0, 0
local inputs = {}
for i = 1, 4000 do inputs[i] = i end
local peek
local function consume()
  local sum = 0
  peek = function() return sum end
  for i = 1, 5000 do
    before, state.count = before + 1, state.count + 1
    sum = sum + inputs[i]
    after = after + 1
  end
end
print((pcall(consume)), before, after, state.count, peek()) --> false	4001	4000	4001	8002000

local function risky(i) if i > 3000 and i % 7 == 0 then error(i) end return 1, i end
local passed, failed = 0, 0
for i = 1, 4000 do
  local ok, first, second = pcall(risky, i)
  if ok then passed = passed + first + second else failed = failed + first + (second or 0) end
end
print(passed, failed) --> 7505357	500500
