local t = {}
for i = 1, 4000 do t[i] = i end
local sum = 0
for i, v in ipairs(t) do
  sum = sum + v
  if i == 3500 then for j = 4001, 6000 do t[j] = 1 end end
  if i == 5000 then t[5500] = nil end
end
print(sum) --> 8003499

for i = 1, 500 do t["key" .. i] = i end
local visits = 0
for key in pairs(t) do t[key], visits = nil, visits + 1 end
print(visits, next(t)) --> 6499	nil
