local sized = setmetatable({ 1, 2, 3 }, { __len = function() return 2, "dropped" end })
print(#sized, rawlen(sized), table.concat(sized, ","), table.unpack(sized)) --> 2	3	1,2	1	2
print(#setmetatable({}, { __len = function() return "any value" end }), #setmetatable({ 1 }, {})) --> any value	1
table.insert(sized, "third")
print(sized[3], sized[4]) --> third	nil

getmetatable("").__len = function() return 99 end
local text = "abc"
print(#text) --> 3
