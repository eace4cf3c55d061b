local file <close> = assert(io.tmpfile())
local held <close> = guard()
assert(file:write("first line\n", 12, " ", 3.5, "\n", ("x"):rep(9000), "\nlast"))
assert(file:flush())
assert(file:seek "set")
note(file:read("l", "n", "n", 1))
for line in file:lines "L" do note(#line) end
assert(file:seek("set", 6))
note(#file:read "a", (io.open "/no such folder/file"))
assert(io.tmpfile()):write "left to the collector"
io.write("to the sink", 1, "\n")
