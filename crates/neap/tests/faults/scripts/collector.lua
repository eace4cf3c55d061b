local values, keys, kept = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" }), {}
local saved
local finalized = { __gc = function(self)
  self.token:close()
  local held <close> = token()
  saved = { self, ("x"):rep(50) }
end }
for index = 1, 12 do
  local object = setmetatable({ token = token() }, finalized)
  values[index], keys[object], kept[index % 3] = object, { object }, object
  if index % 6 == 0 then collectgarbage "step" end
end
setmetatable({}, { __gc = function() error "planned" end })
collectgarbage()
note(values[12] == kept[0], keys[kept[1]][1] == kept[1])
