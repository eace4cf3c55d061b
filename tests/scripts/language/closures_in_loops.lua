-- Every iteration of every kind of loop has fresh locals.
local function call_all(functions)
  local results = {}
  for i, f in ipairs(functions) do results[i] = f() end
  return table.concat(results, " ")
end

local made = {}
for i = 1, 3 do made[i] = function() i = i + 10 return i end end
print(call_all(made), call_all(made)) --> 11 12 13	21 22 23

made = {}
for i, v in ipairs { "a", "b" } do made[i] = function() return i .. v end end
print(call_all(made)) --> 1a 2b

made = {}
local shared = 0
while true do
  shared = shared + 1
  local own = shared
  made[own] = function() return own .. "/" .. shared end
  if own == 3 then break end
end
print(call_all(made)) --> 1/3 2/3 3/3

made = {}
repeat
  local own = #made + 1
  made[own] = function() return own end
until (function() return own == 3 end)()
print(call_all(made)) --> 1 2 3

made = {}
for i = 1, 3 do
  local late
  made[i] = function() return late or "unset" end
  if i == 2 then goto continue end
  late = i
  ::continue::
end
print(call_all(made)) --> 1 unset 3
