-- skip: stress
-- A library stays held while it lies far below the top of a stack, and is free once the task has left it.
local task = require "neap.task"
local function module(name, source)
  package.preload[name] = load(source)
  return require(name)
end
local deep = module("deep", [[
  local function descend(depth, turns)
    if depth == 0 then for _ = 1, turns do end return 0 end
    return 1 + descend(depth - 1, turns)
  end
  return descend]])
local outer = module("outer", [[
  local scratch
  return function(value, f, ...) scratch = value f(...) return scratch end]])

local first = task.spawn(outer, "first", deep, 30000, 200000)
local second = task.spawn(outer, "second", type, 0)
print(first:join(), second:join()) --> first	second

local left = task.spawn(function() outer("early", deep, 30000, 50000) deep(30000, math.maxinteger) end)
task.yield()
print(outer("late", type, 0), left:status()) --> late	ready
left:kill()
