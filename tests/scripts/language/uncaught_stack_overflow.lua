-- fails: stack overflow
-- skip: stress
local function endless(a, b, c, d, e, f, g, h) return 1 + endless(a, b, c, d, e, f, g, h) end
print("before") --> before
endless()
