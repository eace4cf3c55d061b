local isolate = require "neap.isolate"
local function fail(...)
  local child = isolate.spawn(...)
  return select(2, pcall(child.join, child))
end

print(fail(function() error "plain" end)) --> errors.lua:7: plain
print(fail("error()")) --> nil
local object = fail(function() error(setmetatable({ code = 7 }, { __tostring = function(e) return "code " .. e.code end })) end)
print(object.code, object) --> 7	code 7

-- One that cannot be copied arrives as its text.
print(fail(function() error(setmetatable({ coroutine.running() }, { __tostring = function() return "text" end })) end)) --> text
print(fail(function() error { coroutine.running() } end)) --> (error object is a table value)
print(fail("return 1, { coroutine.running() }")) --> cannot copy a coroutine (thread) to another isolate, at results[2][1]
print(fail("require('neap.task').spawn(error, 'lost')")) --> 1 task failed and was never joined
print(fail("require('neap.task').channel():recv()"):match "^deadlock") --> deadlock
-- varies
