-- A callee reallocates or empties the array that the loop is reading and writing.
local cells = { 1, 2, 3, 4 }
local function disturb(i)
  if i == 4000 then for j = 5, 1000 do table.insert(cells, j) end end
  if i == 5000 then
    for _ = 5, 1000 do table.remove(cells) end
    for j = 1, 50 do cells["key" .. j] = j end
  end
  if i == 5500 then table.move(cells, 1, 3, 2) end
end
local sum = 0
for i = 1, 6000 do
  local slot = i % 4 + 1
  local before = cells[slot]
  disturb(i)
  cells[slot] = cells[slot] + 1
  sum = sum + before + #cells
end
print(sum, table.concat(cells, " ")) --> 5531500	1501 1500 1502 1503
