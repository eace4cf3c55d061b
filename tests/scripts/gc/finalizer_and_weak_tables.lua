-- varies
-- A finalizer finds its object gone from weak values, but still present as a weak key.
local values, keys = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
local as_value, as_key
local function plant()
  local object = setmetatable({}, { __gc = function(o) as_value, as_key = values[1], keys[o][1] end })
  values[1], keys[object] = object, { "property" }
end
plant()
collectgarbage()
print(as_value, as_key) --> nil	property
collectgarbage()
print(next(keys)) --> nil
