local limit <const>, name <const> = 10, "const"
local nothing <const> = nil
local half <const> = limit / 4
local list <const> = { 1 }
list[2] = 2
print(limit, name, nothing, half, #list, name:upper(), (function() return limit + half end)())
--> 10	const	nil	2.5	2	CONST	12.5
do
  local limit = limit + 1
  limit = limit + 1
  print(limit) --> 12
end

local function why(source) print((select(2, load(source, "=t")))) end
why("local x <const> = 1; x = 2") --> t:1: attempt to assign to const variable 'x'
why("local x <const> = {}; local y; y, x = 1, 2") --> t:1: attempt to assign to const variable 'x'
why("local x <const> = 1; return function() return function() x = 2 end end")
--> t:1: attempt to assign to const variable 'x'
why("local x <const> = {}; function x() end") --> t:1: attempt to assign to const variable 'x'
why("local x <close> = nil; x = 2") --> t:1: attempt to assign to const variable 'x'
why("local x <static> = 1") --> t:1: unknown attribute 'static'
why("local x <close>, y <close> = nil, nil") --> t:1: multiple to-be-closed variables in local list
