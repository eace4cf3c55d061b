-- varies
collectgarbage("incremental")
print(collectgarbage(), collectgarbage("collect"), math.type(collectgarbage("count"))) --> 0	0	float
print(collectgarbage("setpause", 150), collectgarbage("setpause", 200)) --> 200	148
print(collectgarbage("setstepmul", 400), collectgarbage("setstepmul", 100)) --> 100	400
print(collectgarbage("incremental", 160, 0, 10), collectgarbage("setpause", 200)) --> incremental	160
print(pcall(collectgarbage, "all")) --> false	bad argument #1 to 'collectgarbage' (invalid option 'all')
print(pcall(collectgarbage, "step", {})) --> false	bad argument #2 to 'collectgarbage' (number expected, got table)
print(collectgarbage("step", 1 << 20)) --> true
repeat until collectgarbage("step")

print(collectgarbage("generational"), collectgarbage("generational")) --> incremental	generational
local weak = setmetatable({ {} }, { __mode = "v" })
print(collectgarbage("step"), weak[1]) --> true	nil
print(collectgarbage("incremental")) --> generational
