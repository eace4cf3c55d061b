local function double(n) return 2 * n end
print(load(string.dump(double), "copy", "b")(21), #string.dump(double, true) < #string.dump(double)) --> 42	true
print(pcall(string.dump, print)) --> false	unable to dump given function

-- A built-in's error has no position in stripped code.
print(pcall(load(string.dump(function() error "bare" end, true)))) --> false	bare
print(pcall(load(string.dump(function() table.concat { {} } end, true)))) --> false	invalid value (table) at index 1 in table for 'concat'
