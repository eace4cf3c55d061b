-- skip: stress
-- A shape that awaits the sweep may name a parent whose cell already holds a longer shape.
local setters = {}
for index = 1, 12 do setters[index] = load("local t, v = ... t.field" .. index .. " = v") end
local seed, total = 1, 0
for _ = 1, 5000 do
  local record = {}
  for _ = 1, 9 do
    seed = (seed * 1103515245 + 12345) % 2147483648
    setters[seed // 65536 % 12 + 1](record, 1)
  end
  total = total + (next(record) and 1 or 0)
end
print(total) --> 5000
