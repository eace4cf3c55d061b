local floor, ceil, abs, min, max, sqrt = math.floor, math.ceil, math.abs, math.min, math.max, math.sqrt
local function round(x) return floor(x), ceil(x) end
local function clamp(x) return max(min(x, 100), -100) end
local function magnitude(x) return abs(x) end
local sum = 0
for i = 1, 4000 do
  local down, up = round(sqrt(i))
  sum = sum + down + up + clamp(i - 2000) + magnitude(-i)
end
print(sum) --> 8339475
print(round(-0.5)) --> -1	0
print(round(1e100)) --> 1e+100	1e+100
print(round(2 ^ 63)) --> 9.2233720368548e+18	9.2233720368548e+18
print(round(math.maxinteger)) --> 9223372036854775807	9223372036854775807
print(round("2.5")) --> 2	3
print(clamp(0.5), clamp(100.0), clamp(1e9), magnitude(math.mininteger), magnitude(-0.0), (pcall(round, nil)))
--> 0.5	100.0	100	-9223372036854775808	0.0	false
