-- Only integer // and % by zero raise, and only when they run, even with constant operands.
local function run(source, ...) print(pcall(load(source, "=t"), ...)) end
run("return 1 // 0") --> false	t:1: attempt to divide by zero
run("return 1 % 0") --> false	t:1: attempt to perform 'n%0'
run("local a, b = ... return a // b", 0, 0) --> false	t:1: attempt to divide by zero
run("local a, b = ... return a % b", 5, 0) --> false	t:1: attempt to perform 'n%0'
run("local a = ... return a % 0", 5) --> false	t:1: attempt to perform 'n%0'
run("if ... then return 1 // 0 end return 'not reached'", false) --> true	not reached
run("return 1 / 0, -1 / 0, 1 // 0.0, -1.0 // 0") --> true	inf	-inf	inf	-inf
run("local r = 1 % 0.0 return r ~= r") --> true	true
