local c = require "probe"
print(c.shuffle(1, 2, 3, 4, 5))
print(select("#", c.many(3000)), pcall(c.many, 2000000))
print(c.describe())
local values = table.pack(nil, false, 3, 2.0, 2.5, " 0x1f ", "text", { 1, 2 }, print, c.nothing, function() end,
  c.light(8), (c.box(1, 24)), coroutine.create(print))
for index = 1, values.n do print(c.describe(values[index])) end
print(c.plain())
print(c.formats())
print(pcall(function() c.complain() end))
print(select(2, pcall(c.raise_value, values)) == values)
for _, case in ipairs {
  { "a" }, { "a", false }, { "i", "3" }, { "i", 1, 2 }, { "i", 1.5 }, { "i", {} }, { "n", 1 }, { "n", 1, "x" },
  { "s" }, { "s", 12 }, { "s", true }, { "t", c.light(1) }, { "t" }, { "o" }, { "o", "red" }, { "o", "blue" },
  { "T", (c.box(1)) }, { "v", 504 }, { "v", 503 }, { "v", 504, 72 }, { "?" },
} do
  print(pcall(function() return (c.check(table.unpack(case))) end))
end
print((c.buffer(2, function() return 1.5 end)))
local long, dashes, replaced = c.buffer(300, function() return ("v"):rep(40) end)
print(#long, long:sub(-60), #dashes, replaced)
print(c.results())
-- C reads up to a NUL, which a string that shares its bytes does not have.
local part = long:sub(1, #long - 30)
for _ = 1, 2 do
  print(#select(2, pcall(c.check, "o", part)))
  collectgarbage()
end
