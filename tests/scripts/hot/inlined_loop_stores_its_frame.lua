-- A call inside an inlined loop stores the callee in a slot that held a table before, and gets a table afterwards.
local function visit(subject, count)
  while count > 0 do count = count - rawlen("x") end
  return subject
end

local function run()
  local subject = {}
  do
    local held = { subject }
    rawequal(held, subject)
  end
  local result = visit(subject, 2)
  return function() return result end
end

local wrong = 0
for _ = 1, 300 do
  if type(run()()) ~= "table" then wrong = wrong + 1 end
end
print(wrong) --> 0
