-- More than there are registers, and every turn of the loop moves each to the place of another.
local names, starts, floats = {}, {}, {}
for i = 1, 24 do names[i], starts[i], floats[i] = "v" .. i, i, i .. ".5" end
local all = table.concat(names, ", ")
local rotated = table.concat(names, ", ", 2) .. ", v1"
for _, values in ipairs { starts, floats } do
  print(load(([[
    local %s = %s
    for i = 1, 1000 do
      %s = %s
      v1, v2 = v2, v1
      if i %% 3 == 0 then v7 = v7 + v20 // 3 - (i << i %% 5) %% 11 elseif i %% 50 == 0 then v9 = v9 + #tostring(v3) end
    end
    return table.concat({ %s }, " ")]]):format(all, table.concat(values, ", "), all, rotated, all))())
end
--> -525 2 -37 -172 -589 -295 43 -729 -391 44 -683 -440 3 -351 -452 -98 -44 -547 -370 70 -650 -517 14 -479
--> -493.5 2.5 -0.5 -160.5 -561.5 -267.5 62.5 -702.5 -367.5 83.5 -662.5 -413.5 44.5 -337.5 -426.5 -73.5 -26.5 -526.5 -344.5 107.5 -628.5 -486.5 66.5 -465.5
