local a, b, sum = { value = 0 }, { value = 1 }, 0
for i = 1, 5000 do
  a, b = b, { value = (a.value + b.value) % 1000 }
  if i == 4000 then a = b end
  a.value = a.value + 1
  sum = sum + b.value
end
print(sum, a.value, b.value) --> 2492126	877	252

-- A guard fails while the temporary is half written, or is read with a key that it lacks.
local function combine(x, key)
  local parts = { 1, 2, first = 10 }
  parts.second = x + 1
  parts[3] = parts.first + parts.second
  return parts[key] or #parts
end
sum = 0
for i = 1, 4000 do sum = sum + combine(i, 3) end
print(sum, combine(0.5, 3), combine(1, 4), combine(1, "second"), combine("5", 2.0)) --> 8046000	11.5	3	2	2
