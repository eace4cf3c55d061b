-- Neither the presence nor the absence of a handler may be remembered past a change.
local meta = {}
local a, b = setmetatable({}, meta), setmetatable({}, meta)
local function probe()
  a.slot = 1
  local stored = rawget(a, "slot")
  a.slot = nil
  return a.key, #a, a == b, stored
end
print(probe()) --> nil	0	false	1
meta.__index = { key = "inherited" }
meta["__" .. "len"] = function() return 7 end
rawset(meta, "__eq", function() return true end)
meta.__newindex = function() end
print(probe()) --> inherited	7	true	nil
for event in pairs(meta) do meta[event] = nil end
print(probe()) --> nil	0	false	1
meta.__index = function() return "again" end
print(probe()) --> again	0	false	1
setmetatable(a, nil)
print(probe()) --> nil	0	false	1
