local function classify(a, b)
  if a < b then return 1 elseif a >= b then return 2 end
  return 3
end
local function negated(a, b) return not (a <= b), a == a end
local counts, flags = { 0, 0, 0 }, 0
for i = 1, 5000 do
  local x = i > 4000 and i % 4 == 0 and 0 / 0 or i + 0.5
  local class = classify(x, 2000.0)
  counts[class] = counts[class] + 1
  local above, equal = negated(x, 1e9)
  flags = flags + (above and 1 or 0) + (equal and 0 or 1000)
end
print(counts[1], counts[2], counts[3], flags) --> 1999	2751	250	250250
