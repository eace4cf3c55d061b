-- varies
-- A cached field goes away when the collector clears it.
local holder, cache = {}, setmetatable({}, { __mode = "v" })
local object = setmetatable({}, { __index = cache })
local function install()
  holder.target = { amount = 1 }
  cache.target = holder.target
end
local function read() local target = object.target return target and target.amount or 1000 end
local function total()
  local sum = 0
  for _ = 1, 4000 do sum = sum + read() end
  return sum
end
install()
print(total()) --> 4000
holder.target = nil
collectgarbage()
print(total()) --> 4000000
