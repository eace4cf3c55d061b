local function affine(x, y) return x * 3 + y end
local sum = 0
for i = 1, 4000 do sum = sum + affine(i, 1) end
print(sum) --> 24010000
print(affine(1.5, 1), affine(1, 0.5), affine("2", 1), affine(2, 1)) --> 5.5	3.5	7	7

-- The accumulator changes type in the middle of a running loop, and back.
local total, halfway = 0, nil
for i = 1, 6000 do
  total = total + i
  if i == 4000 then total = total / 2 end
  if i == 5000 then halfway, total = total, math.floor(total) end
end
print(halfway, total) --> 8501500.0	14002000
