local packed = table.pack(nil, 2, nil)
print(packed.n, table.pack().n, table.unpack(packed, 1, packed.n)) --> 3	0	nil	2	nil
print(table.unpack({ [-1] = "a", [0] = "b", "c" }, -1)) --> a	b	c
print(select("#", table.unpack({}, 3, 2)), select("#", table.unpack({}, 1, 5000))) --> 0	5000
print(pcall(table.unpack, {}, math.mininteger, math.maxinteger)) --> false	too many results to unpack
print(pcall(table.unpack, {}, 1, 1e7)) --> false	too many results to unpack
print(pcall(table.unpack)) --> false	attempt to get length of a nil value
print(pcall(table.unpack, setmetatable({}, { __len = function() return 1.5 end }))) --> false	object length is not an integer
