-- varies
local isolate = require "neap.isolate"
local function from_sandbox(body) return isolate.spawn(body, { sandbox = true }):join() end

local count = from_sandbox "local math, n = math, 0 return function() n = n + 1 return ('%d %s'):format(n, math.pi // 1) end"
print(count(), count()) --> 1 3.0	2 3.0
local point = from_sandbox "return setmetatable({ x = 2 }, { __index = { twice = function(self) return 2 * self.x end } })"
print(point:twice()) --> 4

-- They have globals of their own, which lead to nothing of the receiver's, wherever they are sent on to.
local probe, globals = from_sandbox [[
  local getmetatable = getmetatable
  return function()
    leaked, string.rep = true, nil
    return io, os.execute, load, require, package, debug, getmetatable "", type(os.time), table.concat { 1, 2 }
  end, _G
]]
print(probe()) --> nil	nil	nil	nil	nil	nil	nil	function	12
print(leaked, ("x"):rep(2), globals.leaked) --> nil	xx	true
print(isolate.spawn(probe):join()) --> nil	nil	nil	nil	nil	nil	nil	function	12

-- A name gets it nothing either.
print(from_sandbox("package.loaded.os = { own = 1 } return package.loaded.os").own) --> 1
print(pcall(from_sandbox, "return { load }")) --> false	cannot copy a sandbox's load to another isolate, at results[1][1]
