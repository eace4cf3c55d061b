local pieces = { "local a, b = ... ", "return function() ", "return a + b end" }
note(assert(load(function()
  local held <close> = guard()
  return table.remove(pieces, 1)
end))(1, 2)())
note(assert(load(string.dump(function(n) return { n, "constant" } end), "dump", "b"))(5)[2])
note(assert(load("--" .. ("x"):rep(2100) .. "\nreturn y", "=long", "t", { y = 3 }))())
planned(load "planned planned")

package.preload.inner = function() task.yield() return { value = 4 } end
package.preload.outer = assert(load "local held <close> = guard() return { value = require('inner').value + 1 }")
package.loaded.inner, package.loaded.outer = nil, nil
task.scope(function(scope)
  scope:spawn(require, "outer")
  note(require("outer").value)
end)
planned(pcall(require, "planned"))
