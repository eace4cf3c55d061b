local function results(i)
  if i <= 4000 then return i, 1 end
  if i % 3 == 0 then return end
  if i % 3 == 1 then return i end
  return i, 2, 3, 4
end
local function forward(i) return results(i) end
local function count(...) return select("#", ...) end
local values, counts, lengths = 0, 0, 0
for i = 1, 4600 do
  local a, b, c = forward(i)
  values = values + (a or 0) + (b or 10) + (c or 100)
  counts = counts + count(0, forward(i))
  lengths = lengths + #{ forward(i) }
end
print(values, counts, lengths) --> 10171200	13600	9000
