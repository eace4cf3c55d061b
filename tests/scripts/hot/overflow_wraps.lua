local function successor_is_larger(n) return n + 1 > n end
local function double_then_halve(n) return n * 2 // 2 end
local n, wraps, hash = math.maxinteger - 4000, 0, 0
for _ = 1, 5000 do
  if not successor_is_larger(n) then wraps = wraps + 1 end
  hash = hash * 31 + double_then_halve(n)
  n = n + 1
end
print(n, wraps, hash) --> -9223372036854774809	1	1408002313946450244

-- Values that have always fitted in 32 bits stop fitting.
local function scale(x) return x * 65536 + 1 end
local sum = 0
for i = 1, 5000 do sum = sum + scale(i <= 4000 and i or i << 36) end
print(sum, scale(1 << 48)) --> -4521613501460900984	1
