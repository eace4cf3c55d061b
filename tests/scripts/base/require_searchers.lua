function package.preload.own(name) package.loaded[name] = "stored" end
print(require "own") --> stored	:preload:
function package.preload.off() return false end
print(require "off") --> false	:preload:

package.searchers = {
  function() end,
  function(name) return "not " .. coroutine.yield(name) end,
  function(name) if name == "found" then return function(_, data) return data + 1 end, 1 end end,
}
local run = coroutine.wrap(require)
print(run("found"), run("here")) --> found	2	1
run = coroutine.wrap(pcall)
run(require, "lost")
print(run("here"))
--> false	module 'lost' not found:
--> 	not here

package.searchers = nil
print(pcall(require, "lost")) --> false	'package.searchers' must be a table
