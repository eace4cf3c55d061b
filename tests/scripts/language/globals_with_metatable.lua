local declared = {}
setmetatable(_G, {
  __index = function(_, name) error("undeclared " .. name, 0) end,
  __newindex = function(t, name, value) declared[#declared + 1] = name rawset(t, name, value) end,
})
print(pcall(function() return typo end)) --> false	undeclared typo
first = 1
first = 2
function second() end
first = nil
print(pcall(function() return first end)) --> false	undeclared first
first = 3
print(table.concat(declared, " "), first) --> first second first	3
