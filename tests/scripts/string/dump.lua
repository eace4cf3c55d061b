local function double(n) return 2 * n end
print(load(string.dump(double), "copy", "b")(21), #string.dump(double, true) < #string.dump(double)) --> 42	true
print(pcall(string.dump, print)) --> false	unable to dump given function
