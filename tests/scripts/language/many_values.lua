-- More values than any frame has registers, through every route that carries them.
local numbers = {}
for i = 1, 3000 do numbers[i] = i end
local function summary(...) return select("#", ...), (...), (select(-1, ...)) end
local function pass(...) return ... end

print(summary(table.unpack(numbers))) --> 3000	1	3000
print(summary(pass(pass(0, table.unpack(numbers))))) --> 3001	0	3000
print(summary(pcall(pass, table.unpack(numbers)))) --> 3001	true	3000
print(#{ "first", pass(table.unpack(numbers)) }) --> 3001
print(summary(setmetatable({}, { __call = function(_, ...) return ... end })(table.unpack(numbers)))) --> 3000	1	3000

local echo = coroutine.wrap(function(...) return coroutine.yield(...) end)
print(summary(echo(table.unpack(numbers)))) --> 3000	1	3000
print(summary(echo(table.unpack(numbers, 1001)))) --> 2000	1001	3000
print(pcall(table.unpack, {}, 1, 1e8)) --> false	too many results to unpack
