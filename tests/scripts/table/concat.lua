print(table.concat({}), table.concat({ 1, 2.5, "x", -0.0 }, ", "), table.concat({ 1, 2, 3 }, 0, 2)) --> 	1, 2.5, x, -0.0	203
print(table.concat({ [math.maxinteger] = "last" }, "-", math.maxinteger, math.maxinteger)) --> last
print(pcall(table.concat, { 1, true })) --> false	invalid value (boolean) at index 2 in table for 'concat'
print(pcall(table.concat, { 1 }, "", 1, 2)) --> false	invalid value (nil) at index 2 in table for 'concat'
print(pcall(table.concat, {}, {})) --> false	bad argument #2 to 'table.concat' (string expected, got table)

local a, b, separator = ("ab"):rep(40000), ("cde"):rep(30000), ("-+"):rep(35000)
print(table.concat({ a, 7, b }, separator) == a .. separator .. 7 .. separator .. b) --> true
print(table.concat(setmetatable({}, { __index = function() return a end }), "", 1, 2) == a .. a) --> true
