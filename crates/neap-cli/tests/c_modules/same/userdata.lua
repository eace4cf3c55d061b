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

-- The end of one file is not that of the next, nor of the same one after a seek.
for _, text in ipairs { "first", "second" } do
  local file <close> = io.tmpfile()
  file:write(text)
  for _ = 1, 2 do
    file:seek("set")
    print(c.read_stream(file), c.read_stream(file))
  end
end
