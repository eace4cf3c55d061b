-- varies
local path = os.tmpname()
io.output(path)
io.write("first\nsecond\n")
io.close()
print(pcall(io.write, "x")) --> false	default output file is closed
io.output(io.stdout)

io.input(path)
print(io.read(), io.lines()(), io.read()) --> first	second	nil
io.input():close()
print(pcall(io.read)) --> false	default input file is closed
print(pcall(io.input, {})) --> false	bad argument #1 to 'io.input' (FILE* expected, got table)
print(io.close()) --> nil	cannot close standard file
os.remove(path)
