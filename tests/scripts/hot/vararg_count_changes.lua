local function sum(...)
  local total = 0
  for i = 1, select("#", ...) do total = total + (select(i, ...) or 100) end
  return total
end
local function first_two(...) local a, b = ... return (a or -1) + (b or -2) end
local function packed(...) return #{ ... } end
local function all(...) return sum(...), first_two(...), packed(...), select("#", ...) end

local total = 0
for i = 1, 3000 do
  local a, b, c, d = all(i, 2)
  total = total + a + b + c + d
end
print(total) --> 9027000
print(all()) --> 0	-3	0	0
print(all(1)) --> 1	-1	1	1
print(all(1, nil, 3)) --> 104	-1	3	3
print(all(0.5, 1, 2, 3)) --> 6.5	1.5	4	4
print(all(("x"):rep(300):byte(1, -1))) --> 36000	240	300	300
