local function range(limit)
  local closer = setmetatable({}, { __close = function(_, err) print("closed", err) end })
  return function(_, i) if i < limit then return i + 1 end end, nil, 0, closer
end
for _ in range(0) do end --> closed	nil
for _ in range(3) do break end --> closed	nil
for _ in range(3) do goto out end
::out:: --> closed	nil
local function finds() for i in range(3) do for j in range(3) do return tostring(i + j) end end end
print(finds())
--> closed	nil
--> closed	nil
--> 2
print(pcall(function() for _ in range(3) do error("in body", 0) end end))
--> closed	in body
--> false	in body
print(pcall(load("for _ in next, {}, nil, 42 do end", "=t")))
--> false	t:1: variable '(for state)' got a non-closable value

-- A variable whose scope is empty still has its name.
print((select(2, pcall(load "do local lone <close> = {} end")):match "variable.*")) --> variable 'lone' got a non-closable value
