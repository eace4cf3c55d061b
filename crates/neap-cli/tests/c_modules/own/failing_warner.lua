-- An error in the warning about a finalizer gives no further warning, and stops no other finalizer.
local c, warnings = require "probe", 0
c.pass_warnings()
function on_warning() warnings = warnings + 1; error("again") end
for _ = 1, 3 do setmetatable({}, {__gc = error}) end
collectgarbage()
assert(warnings == 3, warnings)
