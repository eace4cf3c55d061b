-- Every mode must spend the same reductions, though each has cleared other entries by the time a table grows.
local keys, values = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })
for i = 1, 5000 do keys[{}], values[i] = i, {} end
print("done") --> done
