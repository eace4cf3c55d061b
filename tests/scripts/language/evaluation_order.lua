local log = {}
local function note(name, value) log[#log + 1] = name return value end
local function flush() print(table.concat(log, " ")) log = {} end

local _ = note("a", 1) + note("b", 2) * note("c", 3)
flush() --> a b c
_ = note("left", 1) > note("right", 2)
flush() --> left right
_ = note("a", "x") .. note("b", "y") .. note("c", "z")
flush() --> a b c
note("callee", math.max)(note("first", 1), note("second", 2))
flush() --> callee first second
note("table", {})[note("key", 1)] = note("value", 2)
flush() --> table key value
_ = { note("item", 1), [note("key", "k")] = note("value", 2), field = note("field", 3), note("last", 4) }
flush() --> item key value field last
for _ = note("start", 1), note("limit", 3), note("step", 1) do end
flush() --> start limit step
note("receiver", "s"):rep(note("count", 2))
flush() --> receiver count
