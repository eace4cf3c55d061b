-- A store may reuse the place that a load has just found, until that moves or matters to a cache.
local function count(counts, key, by) counts[key] = by and (counts[key] or 0) + by end
local function bump(record) record.total = record.total + 1 end
local words, numbers, record = {}, {}, { total = 0, ["a" .. 1] = 1 }
record[true] = 1
for i = 1, 1500 do
  count(words, "w" .. i % 20, 1)
  count(numbers, i % 20 * 1000 - 5000, 1)
  bump(record)
end
print(words.w3, numbers[-2000], numbers[0], record.total) --> 75	75	75	1500

count(words, "w3", nil); count(words, "w3", 5); count(numbers, 1000.0, 5); count(numbers, 1, 5)
print(words.w3, numbers[1000], #numbers) --> 5	80	1
local logged = setmetatable({}, { __index = { total = 7, w = 1 }, __newindex = function(_, k, v) print(k, v) end })
count(logged, "w", 1) --> w	2
bump(logged) --> total	8

local function moved(t, key, other)
  local old = t[key]
  t[other] = 0
  t[key] = old + 1
end
for i = 1, 600 do moved(words, "w1", "new" .. i) end
print(words.w1) --> 675

local class = { __index = { x = "old" } }
local object = setmetatable({}, class)
local function swap(t, key, value) if t[key] then t[key] = value end return object.x end
for _ = 1, 600 do swap(words, "w2", 1) end
print(swap(class, "__index", { x = "new" })) --> new
