local x, y = ...
local size <const> = 2 ^ 4 // 3
x = x * size + 1
y = 1 - x % y
return -x, 1 // 0, "a" .. x .. y, ~5, #y
