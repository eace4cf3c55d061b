local c = require "probe"
local box, report = c.box(7)
print(report, c.unbox(box))
print(pcall(c.unbox, io.stdout))
print(pcall(c.box, 1, 1 << 60))
print(debug.getuservalue(box, 2))
for index = 1, 100 do c.box(index) end
collectgarbage()
collectgarbage()
print(c.live_boxes())

local file = io.tmpfile()
file:write("Lua, ")
print(c.write_stream(file, "C, "))
file:write("Lua"):seek("set")
print(file:read("a"), file:close(), c.write_stream(file, ""))

local kilobytes, kept = c.churn(20000)
print(kilobytes < 5000, kept)
