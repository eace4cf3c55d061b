-- flags: --max-memory 1M
local long = setmetatable({}, { __len = function() return 1 << 20 end })
print(pcall(table.sort, long)) --> false	not enough memory
