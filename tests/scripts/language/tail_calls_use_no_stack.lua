-- skip: stress
-- Each chain is longer than the deepest recursion that fits on a stack.
local function plain(n) if n == 0 then return "plain" end return plain(n - 1) end
print(plain(400000)) --> plain

local function variadic(n, ...) if n == 0 then return select("#", ...) end return variadic(n - 1, ...) end
print(variadic(30000, table.unpack({}, 1, 40))) --> 40
