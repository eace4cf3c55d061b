local max, min = math.maxinteger, math.mininteger
local function walk(first, last, step)
  local count, final = 0, nil
  for i = first, last, step do count, final = count + 1, i end
  return count, final
end
local sum = 0
for i = 1, 2000 do sum = sum + walk(1, i % 5, 1) end
print(sum, walk(1, 12000, 1)) --> 4000	12000	12000
print(walk(10, 1, -3)) --> 4	1
print(walk(1, 0, 1)) --> 0	nil
print(walk(max - 3000, max, 1)) --> 3001	9223372036854775807
print(walk(min + 3000, min, -7)) --> 429	-9223372036854775804
print(walk(min, max, 1 << 62)) --> 4	4611686018427387904
print(walk(1, 3.5, 1)) --> 3	3
print(walk(1, 2, 0.25)) --> 5	2.0
print((pcall(walk, 1, 2, 0)), (pcall(walk, 1, nil, 1))) --> false	false
