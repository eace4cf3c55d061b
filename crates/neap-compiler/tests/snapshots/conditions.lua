local a, b = ...
if a > b and not (a == nil or 1 <= b) then
  a = a or 5
elseif not a then
  b = a and "yes" or "no"
end
local c = a < 3
return b or c
