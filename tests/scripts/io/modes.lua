-- varies
local path = os.tmpname()
local function contents() return io.lines(path, "a")() end
local function try(mode)
  local file <close> = io.open(path, mode)
  local position, first = file:seek(), file:read(1)
  file:seek("cur")
  local written = file:write(mode)
  file:flush()
  return position, first, written == file, contents()
end
print(try("w")) --> 0	nil	true	w
print(try("a")) --> 1	nil	true	wa
print(try("r")) --> 0	w	false	wa
print(try("a+")) --> 0	w	true	waa+
print(try("r+b")) --> 0	w	true	wr+b
print(try("w+")) --> 0	nil	true	w+
print(pcall(io.open, path, "rw")) --> false	bad argument #2 to 'io.open' (invalid mode)
print(io.open(path):write("x")) --> nil	Bad file descriptor	9
print(io.open(path, "a"):read()) --> nil	Bad file descriptor	9
os.remove(path)
print(io.open("no/such/file")) --> nil	no/such/file: No such file or directory	2
print(io.open("."):read()) --> nil	Is a directory	21
