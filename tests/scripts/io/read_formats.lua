local file = io.tmpfile()
file:write("one\n\nthree\r\nbytes 12 0x1p4 -.5e1x 1e+ rest\nlast"):seek("set")
print(file:read(), file:read("*l"), #file:read("L")) --> one		7
print(file:read(0, 5, "n", "n", "n", 1)) --> 	bytes	12	16.0	-5.0	x
print(file:read("n", "l")) --> nil
print(file:read("l", "l", "l", "l")) -->  rest	last	nil
print(file:read("a"), file:read(0), file:read(1), file:read("n")) --> 	nil	nil	nil
print(pcall(function() return file:read("x") end)) --> false	read_formats.lua:8: bad argument #1 to 'read' (invalid format)
print(pcall(file.read, file, -1)) --> false	not enough memory
