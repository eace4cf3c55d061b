local is_odd
local function is_even(n) if n == 0 then return true end return is_odd(n - 1) end
function is_odd(n) if n == 0 then return false end return is_even(n - 1) end
print(is_even(1000), is_even(1001)) --> true	false

local function grow(n, ...) if n == 0 then return ... end return grow(n - 1, n, ...) end
local function shrink(first, ...) if not ... then return first end return shrink(...) end
print(grow(4)) --> 1	2	3	4
print(shrink(grow(50))) --> 50

local function swap(a, b, n) if n == 0 then return a, b end return swap(b, a, n - 1) end
print(swap("a", "b", 3)) --> b	a

local function to_builtin(...) return select(2, ...) end
print(to_builtin("a", "b", "c")) --> b	c

-- The caller's upvalues are closed before its frame is reused.
local function apply(f, _, _) return f() end
local function captures(x) return apply(function() return x end, "over", "written") end
print(captures("intact")) --> intact

local function three() return 1, 2, 3 end
local function forward() return three() end
local a, b, c, d = forward()
print(a, b, c, d, (forward())) --> 1	2	3	nil	1
