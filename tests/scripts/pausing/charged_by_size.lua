-- What cannot pause is charged by its size, so that a loop of it gives way as soon as any other.
-- skip: stress
local task = require "neap.task"
local N = 16384

local function cost(f)
  local before = task.current():reductions()
  pcall(f)
  return task.current():reductions() - before
end

-- Often enough to be compiled, which must charge the same.
local function check(name, least, f, times)
  for _ = 1, times or 1 do
    if cost(f) < least then return print(name .. " is too cheap") end
  end
end
check("nothing", 50, function() end) --> nothing is too cheap

local numeral = (" "):rep(N) .. "1"
check("tonumber", 1000, function() return tonumber(numeral) end)
check("arithmetic", 1000, function() return numeral + 1 end)
check("float argument", 1000, function() return math.sqrt(numeral) end, 20)
check("integer argument", 1000, function() return ("x"):sub(numeral) end, 20)
check("tointeger", 1000, function() return math.tointeger(numeral) end, 20)
check("for", 1000, function() for _ = 1, numeral do end end, 20)

local text, twin = ("x"):rep(N), ("x"):rep(N)
local keyed = { [text] = 1 }
check("read", 250, function() return keyed[twin] + keyed[twin] end, 20)
check("write", 120, function() keyed[twin] = 2 end, 20)
check("rawget", 120, function() return rawget(keyed, twin) end)
check("rawset", 120, function() return rawset(keyed, twin, 3) end)
check("next", 120, function() return next(keyed, twin) end)
check("equality", 120, function() return text == twin end, 20)
check("order", 120, function() return text < twin end, 20)
check("concatenation", 120, function() return text .. "x" end, 20)

local array, dictionary = {}, {}
for i = 1, 4200 do array[i], dictionary[-i] = i, i end
for i = 2, 4199 do array[i], dictionary[-i] = nil, nil end
check("next in an array", 120, function() return next(array, 1) end)
check("next in a dictionary", 120, function() return next(dictionary, -1) end)
check("pairs", 240, function() for _ in pairs(array) do end for _ in pairs(dictionary) do end end, 20)
array[1] = nil
check("next from the front", 120, function() return next(array) end)

local chain = {}
for _ = 1, 200 do chain = setmetatable({}, { __index = chain, __newindex = chain }) end
check("__index", 120, function() return chain.name end, 20)
check("__newindex", 120, function() chain.name = nil end, 20)

local named = setmetatable({}, { __name = text })
check("message", 120, function() return named + 1 end)
check("chunk name", 120, function() return load("", text) end)
check("file name", 120, function() return io.open(text) end)
check("token", N, function() return load("--" .. text) end)

local large = load("if ... then " .. ("x = 1 "):rep(2000) .. "end return missing.field")
check("name of a variable", 250, large)
check("string.dump", 2000, function() return string.dump(large) end)

local function deep(n, f, ...)
  if n == 0 then return (f(...)) end
  return (deep(n - 1, f, ...))
end
deep(2000, function()
  check("traceback", 2000, debug.traceback)
  check("task's traceback", 2000, function() return task.current():traceback() end)
  check("dump", 4000, task.dump)
  check("level", 400, function() error("x", 1900) end)
end)

package.loaded.large = dictionary
check("name of a function", 500, io.stdout.seek)

local values = { text:byte(1, 4096) }
local unpacking = cost(function() table.unpack(values) end)
check("table.unpack", 250, function() table.unpack(values) end)
check("table.pack", unpacking + 250, function() table.pack(table.unpack(values)) end)
check("select", unpacking + 250, function() select(1, table.unpack(values)) end)
check("table.insert", 250, function() table.insert(values, 1, 0) end)
check("table.remove", 250, function() table.remove(values, 1) end)
