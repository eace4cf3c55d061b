-- flags: --max-memory 1000K
-- skip: stress
-- The array is full, and twice its size is over the limit. No check follows the store, so nothing else would raise.
local full = table.move({ string.byte(("x"):rep(1024), 1, -1) }, 1, 1024, 1, {})
while #full < 32768 do table.move(full, 1, #full, #full + 1) end
local proxy = setmetatable({}, { __newindex = full })
local function store(target, key) target[key] = true end
for key = 1, 100 do store({}, key % 3) end

print(pcall(store, full, #full + 1)) --> false	not enough memory
print(pcall(store, proxy, #full + 1)) --> false	not enough memory
print(pcall(rawset, full, #full + 1, true)) --> false	not enough memory
print(pcall(table.insert, full, true)) --> false	not enough memory
print(pcall(table.insert, full, 1, true)) --> false	not enough memory
print(pcall(table.move, { true }, 1, 1, #full + 1, full)) --> false	not enough memory
print(pcall(table.move, { true }, 1, 1, #full + 1, proxy)) --> false	not enough memory
print(#full, full[1]) --> 32768	120
