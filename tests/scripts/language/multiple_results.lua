local function none() end
local function three() return 1, 2, 3 end
print(three(), three()) --> 1	1	2	3
print((three()), (none()), none(), "end", none()) --> 1	nil	nil	end
print(#{ three() }, #{ three(), three() }, #{ (three()) }, #{ three(), x = 1 }, #{ none() }, #{ three(), })
--> 3	4	1	1	0	3
print(three() + 10, three() .. "", true and three()) --> 11	1	1

local function prefixed() return 0, three() end
local function truncated() return (three()) end
print(prefixed()) --> 0	1	2	3
print(truncated()) --> 1

local a, b, c, d = three()
print(a, b, c, d) --> 1	2	3	nil
a, b = none()
print(a, b) --> nil	nil

local function two_parameters(x, y) local z return x, y, z end
print(two_parameters(three())) --> 1	2	nil
print(two_parameters()) --> nil	nil	nil
