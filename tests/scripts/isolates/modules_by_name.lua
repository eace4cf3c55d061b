local isolate = require "neap.isolate"
package.path = "modules/?.lua"
package.preload.bundled = function() return { answer = math.floor(42.5) } end
local point, bundled = require "point", require "bundled"
point.changed, string.changed = true, true

local text = string
local far = isolate.spawn(function(near)
  print(point == require "point", point.changed, text.changed, point.loads, bundled.answer) --> true	nil	nil	1	42
  print(getmetatable(near) == point.Point, near:length()) --> true	5.0
  return point.new(6, 8), point
end, nil, point.new(3, 4))
local result, module = far:join()
print(getmetatable(result) == point.Point, module == point) --> true	true

package.loaded.made_up = {}
local child = isolate.spawn(print, nil, package.loaded.made_up)
print(select(2, pcall(child.join, child)):match "module '.-' not found") --> module 'made_up' not found
-- varies
