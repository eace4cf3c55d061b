-- The frame leaves at the loop's start, and must not come back into code that closes nothing.
local closed = 0
local closer = setmetatable({}, { __close = function() closed = closed + 1 end })
local function step(limit, count)
  if count < limit then return count + 1 end
end
local function sum(closing)
  local total = 0
  for i in step, 8, 0, closing do total = total + i end
  return total
end
local total = 0
for i = 1, 3000 do total = total + select(2, pcall(sum, i > 2990 and closer or nil)) end
print(total, closed) --> 108000	10
