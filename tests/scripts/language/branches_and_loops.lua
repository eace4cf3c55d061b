local function classify(n)
  if n < 0 then return "negative" elseif n == 0 then return "zero" elseif n < 10 then return "small" end
  return "large"
end
print(classify(-1), classify(0), classify(9), classify(10)) --> negative	zero	small	large

local path = ""
if nil then path = "nil" elseif false then path = "false" elseif 0 then path = "zero" else path = "else" end
while false do path = "entered" end
repeat path = path .. " once" until "truthy"
print(path) --> zero once

-- `break` leaves only the innermost loop, and may stand in the middle of a block.
local visits = {}
for row = 1, 3 do
  local column = 0
  while true do
    column = column + 1
    repeat break; error("unreachable") until false
    if column > row then break end
    visits[#visits + 1] = row .. column
  end
end
print(table.concat(visits, " ")) --> 11 21 22 31 32 33
