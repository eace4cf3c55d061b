-- varies
-- skip: stress
local function survives(holder, weak)
  local anchor = holder.item
  holder.item = nil
  collectgarbage()
  return weak[1] ~= nil
end
local stripped, count = load(string.dump(survives, true)), 0
local function fill(holder, weak)
  holder.item = {}
  weak[1] = holder.item
end
for _ = 1, 20 do
  local holder, weak = {}, setmetatable({}, { __mode = "v" })
  fill(holder, weak)
  if stripped(holder, weak) then count = count + 1 end
end
print(count) --> 20
