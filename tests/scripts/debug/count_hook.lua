local function stop() error("too long", 0) end
local function endless()
  debug.sethook(stop, "", 100)
  while true do end
end
local succeeded, problem = pcall(endless)
local hook, letters, count = debug.gethook()
debug.sethook()
print(succeeded, problem, hook == stop, letters, count, debug.gethook()) --> false	too long	true		100	nil

-- A hook between any two instructions must leave an open list of values as it was.
local function many(...) return 0, ... end
local calls = 0
debug.sethook(function(...) calls = calls + select("#", many(...)) end, "", 1)
local list = { many(table.unpack({ 1, 2, 3 })) }
local total = select("#", many(many(string.byte(("x"):rep(300), 1, -1))))
debug.sethook()
print(#list, total, calls > 10) --> 4	302	true
