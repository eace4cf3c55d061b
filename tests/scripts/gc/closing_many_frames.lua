-- The frames that an error drops become one while their variables are closed, and the collector traces that in parts.
-- varies
local closed, sum = 0, 0
local function deep(left, close)
  local _ <close> = setmetatable({ { left } }, { __close = close })
  if left == 0 then error({ 0 }) end
  deep(left - 1, close)
end

local function close(own, why)
  closed, sum = closed + 1, sum + own[1][1]
  collectgarbage("step", 1)
  if closed % 50 == 0 then
    assert(not pcall(deep, 70, function(inner) sum = sum + inner[1][1] end))
    local _ <close> = setmetatable({ why }, { __close = function(kept) error({ kept[1][1] + 1 }) end })
    error "replaced"
  end
  if closed % 3 == 0 then error({ why[1] + 1 }) end
end

for _ = 1, 2 do
  local _, why = pcall(deep, 150, close)
  print(closed, sum, why[1])
end
--> 151	18780	52
--> 302	37560	52
