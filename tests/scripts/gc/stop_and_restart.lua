-- varies
collectgarbage("incremental")
print(collectgarbage("isrunning"), math.type(collectgarbage("count"))) --> true	float
print(collectgarbage("stop"), collectgarbage("isrunning")) --> 0	false

-- Explicit collection still works while the collector is stopped.
local weak = setmetatable({}, { __mode = "v" })
local function plant() weak[1] = {} end
plant()
print(collectgarbage("collect"), weak[1], collectgarbage("isrunning")) --> 0	nil	false
plant()
for _ = 1, 2 do repeat until collectgarbage("step") end
print(weak[1]) --> nil
print(collectgarbage("restart"), collectgarbage("isrunning")) --> 0	true
