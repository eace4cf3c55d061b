local x = ...
local record = { a = 1, ["b"] = x, 10, 20 }
local late_field = { 1, 2, c = 3, 4 }
local item_wins = { "b", [x] = "a" }
local many = { n = 1, x, print(x, 2) }
local repeated = { a = 1, a = 2 }
return { ... }
