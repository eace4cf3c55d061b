-- varies
-- skip: stress
local weak = setmetatable({}, { __mode = "v" })
local function plant() weak[1] = {} end

debug.sethook(function() end, "", 1)
plant()
while weak[1] do local _ = {} end
debug.sethook(function() end, "l")
plant()
while weak[1] do local step = 1 local _ = function() return step end end
print("collected", 1, 2, 3, 4) --> collected	1	2	3	4
