local seen = {}
local function hook(event)
  local info = debug.getinfo(2, "rf")
  if info.func == debug.sethook then return end
  local values = {}
  for number = info.ftransfer, info.ftransfer + info.ntransfer - 1 do
    local _, value = debug.getlocal(2, number)
    values[#values + 1] = value
    debug.setlocal(2, number, value * 2)
  end
  seen[#seen + 1] = event .. "(" .. table.concat(values, ",") .. ")"
end

local function pass(first, ...) return first + 1, ... end
debug.sethook(hook, "cr")
local a, b = pass(1, 10)
local c = math.max(3, 4)
debug.sethook()
print(a, b, c) --> 6	20	16
print(table.concat(seen, " ")) --> call(1) return(3,10) call(3,4) return(8)
print(debug.getinfo(1, "r").ntransfer) --> 0
