-- varies
-- Allocation alone must finish cycles, even though the loop keeps reading the weak entry and uses nothing it makes.
local weak = setmetatable({}, { __mode = "v" })
local function plant() weak[1] = {} end

plant()
while weak[1] do local _ = {} end
print("tables") --> tables

plant()
local n = 0
while weak[1] do n = n + 1 local _ = "text" .. n end
print("strings") --> strings

plant()
while weak[1] do local step = n local _ = function() return step end end
print("closures") --> closures

local finalized = false
local function plant_finalizer() setmetatable({}, { __gc = function() finalized = true end }) end
plant_finalizer()
repeat local _ = {} until finalized
print("finalizer") --> finalizer
