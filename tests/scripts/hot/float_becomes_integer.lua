-- Code warmed on floats must not convert integers that it later meets.
local function square_plus(x, y) return x * x + y end
local function larger(a, b) if a > b then return a end return b end
local sum = 0.0
for i = 1, 4000 do sum = sum + larger(square_plus(i + 0.5, 0.25), 100.5) end
print(sum) --> 21349338570.0
print(square_plus(3, 1), square_plus(94906267, 0), larger(2, 1.5), larger((1 << 53) + 1, 2 ^ 53))
--> 10	9007199515875289	2	9007199254740993

local integers = 0
for i = 1, 4000 do
  local merged = i % 1000 == 0 and i or i + 0.0
  if math.type(merged * 2) == "integer" then integers = integers + 1 end
end
print(integers) --> 4
