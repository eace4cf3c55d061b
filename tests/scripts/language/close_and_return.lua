local log = {}
local function resource(name)
  return setmetatable({}, { __close = function() log[#log + 1] = name return "ignored" end })
end
local function work(...) log[#log + 1] = "work" return ... end

-- A call in `return` is no tail call while something is still to be closed.
local function forward(...)
  local guard <close> = resource("closed")
  do return work(...) end
end
print(forward(1, nil, 3)) --> 1	nil	3
print(select("#", forward()), table.concat(log, " ")) --> 0	work closed work closed

local function returns_locals()
  local a, b = "a", "b"
  local guard <close> = setmetatable({}, { __close = function() a, b = "changed", "changed" end })
  return b, a
end
print(returns_locals()) --> b	a

local function deep(n) return n == 0 and 0 or 1 + deep(n - 1) end
local function survives_growth(...)
  local guard <close> = setmetatable({}, { __close = function() deep(300) end })
  return "first", ...
end
print(survives_growth(table.unpack { 1, 2, 3, 4, 5 })) --> first	1	2	3	4	5
