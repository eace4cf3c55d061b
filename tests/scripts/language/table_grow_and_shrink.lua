local function count(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end
local t = { name = "stack" }
for _, size in ipairs { 100, 3, 300, 0, 17 } do
  while #t < size do t[#t + 1] = #t + 1 end
  while #t > size do t[#t] = nil end
  print(#t, t[size], t[size + 1], count(t))
  --> 100	100	nil	101
  --> 3	3	nil	4
  --> 300	300	nil	301
  --> 0	nil	nil	1
  --> 17	17	nil	18
end

-- A dense table turns sparse, gains other keys, and turns dense again.
t = {}
for i = 1, 256 do t[i] = i end
for i = 1, 256 do if i % 64 ~= 0 then t[i] = nil end end
for i = 1, 100 do t["key" .. i], t[-i], t[i << 20] = i, i, i end
print(count(t), t[64], t[65], t[256], t[-100], t[100 << 20]) --> 304	64	nil	256	100	100
local border = #t
assert((border == 0 or t[border]) and not t[border + 1])
for i = 256, 1, -1 do t[i] = -i end
print(count(t), t[64], t[65], t[256], t[257]) --> 556	-64	-65	-256	nil
