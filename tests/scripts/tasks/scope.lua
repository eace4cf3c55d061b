local task = require "neap.task"
-- flags: --clock virtual

local function sleeper(name)
  local _ <close> = setmetatable({}, {__close = function(_, why)
    task.sleep(#name)
    print(name, why and why.kind)
  end})
  task.sleep(100)
end

local ended
print(task.scope(function(scope)
  ended = scope
  scope:spawn(function() scope:spawn(sleeper, "grandchild") end) --> grandchild	nil
  return "results", 2
end)) --> results	2
print(pcall(ended.spawn, ended, print)) --> false	the scope has ended

print(pcall(task.scope, function(scope)
  scope:spawn(sleeper, "sibling")
  scope:spawn(function()
    task.sleep(1)
    error("first", 0)
  end)
  sleeper("body")
end))
--> body	cancelled
--> sibling	cancelled
--> false	first

print(pcall(task.scope, function(scope)
  scope:spawn(sleeper, "child") --> child	cancelled
  task.sleep(1)
  error("body", 0)
end)) --> false	body

print(task.timeout(1, task.scope, function(scope)
  scope:spawn(sleeper, "late") --> late	cancelled
end)) --> false	timeout
