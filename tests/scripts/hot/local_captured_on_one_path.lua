-- Where two paths meet, a local that only one of them captured still sees stores through the upvalue.
local function run(captures)
  local x, bump = 1, nil
  if captures then bump = function() x = x + 10 end else x = 5 end
  if bump then bump() end
  return x
end

local total = 0
for i = 1, 2000 do total = total + run(i % 2 == 0) end
print(total) --> 16000
