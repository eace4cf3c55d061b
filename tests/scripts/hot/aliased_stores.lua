-- A load may not be reused across a store that can reach the same slot by another name.
local function fields(a, b) local before = a.x b.x = before + 1 return a.x - before end
local function items(t, i, j) local before = t[i] t[j] = before + 1 return t[i] - before end
local function computed(t, key) local before = t.x t[key] = before + 1 return t.x - before end
local p, q, list, sum = { x = 0, y = 0 }, { x = 0, y = 0 }, { 0, 0 }, 0
for _ = 1, 4000 do sum = sum + fields(p, q) + items(list, 1, 2) + computed(p, "y") end
print(sum, fields(p, p), items(list, 1, 1), items(list, 1, 1.0), computed(p, "x")) --> 0	1	1	1	1

local function repeated(source, target)
  for _ = 1, 4000 do target.x = source.x + 1 end
  return target.x
end
print(repeated(p, q), repeated(p, p)) --> 3	4002
