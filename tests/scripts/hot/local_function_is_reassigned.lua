local function helper(x) return x + 1 end
local function outer(x) return helper(x) * 2 end
local function replace() helper = function(x) return -x end end
local sum = 0
for i = 1, 6000 do
  sum = sum + outer(i)
  if i == 4000 then replace() end
end
print(sum) --> -3990000

local function countdown(n) if n == 0 then return 0 end return 1 + countdown(n - 1) end
for _ = 1, 500 do countdown(8) end
local original = countdown
countdown = function() return 100 end
print(original(8)) --> 101
