io.write(1, " ", -2.5, " ", 3.0, " ", 1e100, " ", math.mininteger, "\n") --> 1 -2.5 3 1e+100 -9223372036854775808
print(io.write() == io.stdout, io.stdout:write(""):write("chained ") == io.stdout) --> chained true	true
print(pcall(io.write, "before ", {})) --> before false	bad argument #2 to 'io.write' (string expected, got table)
