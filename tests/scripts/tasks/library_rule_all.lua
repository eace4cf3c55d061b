-- flags: --preempt all --slice 13
package.path = "modules/?.lua"

local counts = require "wrong_sums"
print(counts.wrong > 0, counts.turns > 1000) --> true	true
