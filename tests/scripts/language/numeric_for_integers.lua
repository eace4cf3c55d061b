local max, min = math.maxinteger, math.mininteger
local function steps(first, last, step)
  local seen = {}
  for i = first, last, step do
    seen[#seen + 1] = i
    if #seen == 4 then break end
  end
  return "[" .. table.concat(seen, " ") .. "]"
end
print(steps(1, 3, 1), steps(3, 1, -1), steps(1, 0, 1), steps(0, 1, -1), steps(5, 5, 9), steps(1, 8, 3))
--> [1 2 3]	[3 2 1]	[]	[]	[5]	[1 4 7]

-- The counter never wraps.
print(steps(max - 1, max, 1)) --> [9223372036854775806 9223372036854775807]
print(steps(min + 1, min, -1)) --> [-9223372036854775807 -9223372036854775808]
print(steps(min, max, max)) --> [-9223372036854775808 -1 9223372036854775806]
print(steps(max, min, min)) --> [9223372036854775807 -1]
print(steps(min, max, 1) == steps(min, min + 3, 1), steps(1, max, max)) --> true	[1]

-- A float limit is clipped, and the loop stays in integers.
print(steps(1, 2.9, 1), steps(-1, -2.9, -1), steps(1, math.huge, 1), steps(1, -math.huge, 1), steps(1, 0 / 0, 1))
--> [1 2]	[-1 -2]	[1 2 3 4]	[]	[]
print(steps(max, 1e100, 1), steps(min, -1e100, -1), steps(min, -1e100, 1), steps(max, 1e100, -1))
--> [9223372036854775807]	[-9223372036854775808]	[]	[]

-- Changing the variable or the limit does not change the loop.
local limit, sum = 3, 0
for i = 1, limit do
  limit, i = 100, i * 10
  sum = sum + i
end
print(sum) --> 60
