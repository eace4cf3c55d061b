print(pcall(table.sort, { 1, 2, 3, 4 }, function() return true end)) --> false	invalid order function for sorting
print(pcall(table.sort, { 1, 2 }, 3)) --> false	bad argument #2 to 'table.sort' (function expected, got number)
print(pcall(table.sort, { 1 }, 3)) --> true
print(pcall(table.sort, { 1, "x" })) --> false	attempt to compare string with number
print(pcall(table.sort, { {}, {} })) --> false	attempt to compare two table values

-- An error part-way loses no item.
local t, left = { 5, 3, 8, 1, 9, 2, 7 }, 8
pcall(table.sort, t, function(a, b)
  left = left - 1
  return assert(left > 0) and a < b
end)
table.sort(t)
print(table.concat(t)) --> 1235789
