-- flags: --max-memory 1M
-- varies
-- fails: in local 'grow'
-- skip: stress
for i = 1, 4e4 do Garbage = { i } end
print(pcall(function() local list while true do list = { list } end end)) --> false	not enough memory
print(pcall(string.rep, "x", 1e9)) --> false	not enough memory
print(#("x"):rep(5e5)) --> 500000
local function grow() local items = {} for i = 1, 1e9 do items[i] = i end end
grow()
