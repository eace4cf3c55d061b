local dumped = string.dump(function(a) return a, y end)
print(load(dumped, "=d", "b", { y = 2 })(1)) --> 1	2
print(load(dumped, "=d", "t")) --> nil	attempt to load a binary chunk (mode is 't')
print(load("return", "=d", "b")) --> nil	attempt to load a text chunk (mode is 'b')
print(load(dumped:sub(1, -2), "=d")) --> nil	d: bad binary format (truncated chunk)
print(load(dumped:gmatch("."))(3)) --> 3	nil
print(load(string.dump(function() return 5 end), "=d", "b", {})()) --> 5
