local function give(count) return table.unpack({ "a", "b", "c" }, 1, count) end
local function nothing(count) if count > 0 then return "x" end return nil end
local function make(last, count) return { 1, 2, last(count) } end
local sum = 0
for _ = 1, 1000 do sum = sum + #make(nothing, 1) end
print(sum, #make(nothing, 0), #make(give, 0), table.concat(make(give, 3)), table.concat(make(give, 1))) --> 3000	2	2	12abc	12a
local short = make(give, 0)
short[#short + 1], short[#short + 2] = "y", "z"
print(table.concat(short)) --> 12yz
