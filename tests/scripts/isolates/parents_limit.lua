-- flags: --max-reductions 200000
-- fails: at the limit of 200000 reductions
-- varies
local child = require("neap.isolate").spawn "while true do end"
print(pcall(child.join, child))
