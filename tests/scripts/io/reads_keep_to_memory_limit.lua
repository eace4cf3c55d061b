-- flags: --max-memory 1M
-- varies
-- skip: stress
local path = os.tmpname()
local file <close> = assert(io.open(path, "w+"))
local size = file:seek("set", 16 << 20)
file:write("x"):seek "set"
print(pcall(file.read, file, "a")) --> false	not enough memory
print(file:seek() < size // 8) --> true
print(loadfile(path)) --> nil	not enough memory
os.remove(path)
