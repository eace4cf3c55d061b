-- flags: --max-memory 1M
-- varies
-- Finalizers run between the check that finds the limit passed and the raising of the error.
local noisy = { __gc = function() pcall(error, "a finalizer's") end }
local function hoard()
  local list
  while true do
    setmetatable({}, noisy)
    list = { list, ("x"):rep(20000) }
  end
end
for _ = 1, 3 do print(pcall(hoard)) end
--> false	not enough memory
--> false	not enough memory
--> false	not enough memory
