local function less(a, b) return a < b end
local function same(a, b) return a == b end
local count = 0
for i = 1, 4000 do
  if less(i, 1000.5) then count = count + 1 end
  if same(i % 7, 3) then count = count + 1000 end
end
print(count) --> 573000
print(less(math.maxinteger, 2 ^ 63), less(-(1 << 53) - 1, -2 ^ 53), less("a", "b"), (pcall(less, 1, "2")))
--> true	true	true	false
print(same(3, 3.0), same(3, "3"), same(nil, false), same(("x"):rep(50), ("x"):rep(25) .. ("x"):rep(25)))
--> true	false	false	true

local meta = {}
local a, b, matches = setmetatable({}, meta), setmetatable({}, meta), 0
for i = 1, 5000 do
  if a == b then matches = matches + 1 end
  if i == 4000 then meta.__eq = function() return true end end
end
print(matches) --> 1000
