local function machine(limit)
  local i, total = 0, 0
  goto even
  ::odd:: i, total = i + 1, total + 3
  if i % 5 == 0 then goto skip end
  ::even:: i, total = i + 1, total + (i > 2000 and 0.5 or 1)
  if i > limit then return total end
  if i % 3 == 0 then goto odd end
  ::skip:: i = i + 1
  goto even
end
print(machine(3000), machine(10)) --> 2967.5	12
