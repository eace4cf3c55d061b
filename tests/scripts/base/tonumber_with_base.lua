print(tonumber("  -fF\v", 16), tonumber("+z", 36), tonumber("10000000000000001", 16)) --> -255	35	1
print(tonumber("2", 2), tonumber("", 10), tonumber("-", 10), tonumber("1 1", 10), tonumber("1\0", 10)) --> nil	nil	nil	nil	nil
print(pcall(tonumber, 1, 10)) --> false	bad argument #1 to 'tonumber' (string expected, got number)
print(pcall(tonumber, "1", 37)) --> false	bad argument #2 to 'tonumber' (base out of range)
print(pcall(tonumber)) --> false	bad argument #1 to 'tonumber' (value expected)
