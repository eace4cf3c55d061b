-- The loop has machine code, which the rest of the hooked step must not enter.
local function sum()
  local total = 0
  for i = 1, 1000 do total = total + i end
  return total
end
sum()
debug.sethook(function() debug.sethook() end, "", 100)
print(sum()) --> 500500
