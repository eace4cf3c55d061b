local callable = setmetatable({ name = "self" }, { __call = function(self, ...) return self.name, ... end })
print(callable()) --> self
print(callable(1, nil, 3)) --> self	1	nil	3
print(pcall(callable, "protected")) --> true	self	protected
print((function(...) return callable(...) end)("tail")) --> self	tail
print(select("#", ({ method = callable }):method(1))) --> 3
print((setmetatable({}, { __add = callable }) + 1)) --> self

-- Each link of a chain adds itself in front of the arguments.
local chain = function(...)
  local parts = {}
  for i, v in ipairs { ... } do parts[i] = type(v) == "table" and v.link or v end
  return table.concat(parts, " ")
end
for link = 1, 10 do chain = setmetatable({ link = link }, { __call = chain }) end
print(chain("x"), (function() return chain("tail") end)()) --> 1 2 3 4 5 6 7 8 9 10 x	1 2 3 4 5 6 7 8 9 10 tail
print((pcall(setmetatable({}, { __call = 5 })))) --> false
