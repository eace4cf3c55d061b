local function sample(a, b, ...)
  local sum = a + b

  return sum, print
end

local info = debug.getinfo(sample)
print(info.what, info.linedefined, info.lastlinedefined, info.currentline) --> Lua	1	5	-1
print(info.nups, info.nparams, info.isvararg, info.func == sample, info.name, info.istailcall) --> 1	2	true	true	nil	false
info = debug.getinfo(print)
print(info.what, info.source, info.short_src, info.linedefined, info.nups, info.isvararg) --> C	=[C]	[C]	-1	0	true
print(debug.getinfo(1, "S").what, debug.getinfo(1, "l").currentline, debug.getinfo(1, "l").what) --> main	12	nil

local lines = debug.getinfo(sample, "L").activelines
print(lines[1], lines[2], lines[3], lines[4], debug.getinfo(print, "L").activelines) --> nil	true	nil	true	nil
print(debug.getinfo(load("return", "=name")).short_src, debug.getinfo(load("return")).short_src) --> name	[string "return"]

print(debug.getinfo(100), debug.getinfo(-1)) --> nil	nil
print(pcall(debug.getinfo, 1, "X")) --> false	bad argument #2 to 'debug.getinfo' (invalid option)
print(pcall(debug.getinfo, 1, ">f")) --> false	bad argument #2 to 'debug.getinfo' (invalid option '>')
print(pcall(debug.getinfo, {})) --> false	bad argument #1 to 'debug.getinfo' (number expected, got table)
