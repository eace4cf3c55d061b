print(loadfile("modules/plain.lua")("a")[1]) --> a
print(loadfile("modules/plain.lua", "b")) --> nil	attempt to load a text chunk (mode is 'b')
print(loadfile("modules/none.lua")) --> nil	cannot open modules/none.lua: No such file or directory
print(pcall(dofile, "modules/broken.lua")) --> false	modules/broken.lua:1: unexpected symbol near '='
local environment = {}
loadfile("modules/silent.lua", "t", environment)()
print(environment.runs, runs) --> 1	nil

local run = coroutine.wrap(dofile)
run("modules/yields.lua")
print(run(1)) --> 1	2
