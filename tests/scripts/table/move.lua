local function show(t, last) return table.concat(t, " ", 1, last) end
print(show(table.move({ 1, 2, 3 }, 1, 3, 2), 4), show(table.move({ 1, 2, 3 }, 2, 3, 1), 3)) --> 1 1 2 3	2 3 3
print(#table.move({ 1, 2, 3 }, 4, 5, 2), table.move({ 7 }, 1, 1, math.mininteger)[math.mininteger]) --> 1	7
print(pcall(table.move, {}, -1, math.maxinteger, 1)) --> false	bad argument #3 to 'table.move' (too many elements to move)
print(pcall(table.move, {}, 1, 2, math.maxinteger)) --> false	bad argument #4 to 'table.move' (destination wrap around)

-- Overlapping ranges that are longer than one piece of work.
for _, shift in ipairs({ -1500, -1, 1, 1500 }) do
  local t = {}
  for i = 1, 2500 do t[i] = i end
  table.move(t, 1, 2500, 1 + shift)
  for i = 1, 2500 do assert(t[i + shift] == i) end
end
