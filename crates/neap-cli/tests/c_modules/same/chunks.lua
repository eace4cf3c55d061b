local c = require "probe"
local function show(chunk, status) print(status, status == 0 and chunk() or chunk) end
show(c.load("reader", "return 1 + 1"))
show(c.load("reader", "return +"))
show(c.load("buffer", ("x = 1 "):rep(2000) .. "return x"))
show(c.load("buffer", "return 1", "b"))
show(c.load("string", "return return"))
show(c.load("file", "missing.lua"))
local path = os.tmpname()
print(c.dump(path, print), c.dump(path, function() return "dumped" end))
show(c.load("file", path))
os.remove(path)

print(c.collect(0), c.collect(9), c.collect(1), c.collect(9), c.collect(2), c.collect(6, 160), c.collect(6, 200))
print(c.collect(3) > 0, c.collect(4) < 1024, c.collect(11) >= 10, c.collect(10), c.collect(11), c.collect(99))
print(c.isolate())
print(require "probe.inner")
print(pcall(function() require "probe.absent" end) or "no such opener")
local library = package.searchpath("probe", package.cpath)
print(package.loadlib(library, "*"), package.loadlib(library, "luaopen_probe_inner")("a", "b"))
print(select(3, package.loadlib(library, "absent")), select(3, package.loadlib("./absent.so", "f")))

local opened = { c.modules() }
print(small, table.unpack(opened, 1, 4))
for index, name in ipairs { "print", "wrap", "getinfo", "open", "sin", "time", "loaded", "rep", "sort", "char" } do
  print(name, type(opened[4 + index][name]))
end
