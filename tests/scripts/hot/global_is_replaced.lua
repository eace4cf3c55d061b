factor = 2
function scale(x) return x * factor end
local sum = 0
for i = 1, 8000 do
  sum = sum + scale(i)
  if i == 4000 then factor = 3 end
  if i == 5000 then for n = 1, 200 do _G["filler" .. n] = n end end
  if i == 6000 then rawset(_G, "scale", function(x) return x % factor end) end
  if i == 7000 then
    factor = nil
    setmetatable(_G, { __index = { factor = 7.0 } })
  end
end
print(sum) --> 46011003.0
