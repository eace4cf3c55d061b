local a, b, c = 1, 2
print(a, b, c) --> 1	2	nil
a, b, c = b, c, a
print(a, b, c) --> 2	nil	1

-- Tables and keys on the left are evaluated before any assignment happens.
local t, i = {}, 1
i, t[i] = 2, "first"
t[i], i = "second", 3
print(i, t[1], t[2], t[3]) --> 3	first	second	nil
local old = t
t.x, t = "old", {}
print(old.x, t.x) --> old	nil
local function through_upvalue() t.y, t, t.z = 1, old, 2 end
local before = t
through_upvalue()
print(before.y, before.z, t == old) --> 1	2	true
t[1], t[2] = t[2], t[1]
print(t[1], t[2]) --> second	first

local calls = 0
local function three() calls = calls + 1 return 1, 2, 3 end
a, b = 10, 20, three()
print(a, b, calls) --> 10	20	1
a, b, c = three(), 10
print(a, b, c) --> 1	10	nil
a, b, c = 0, three()
print(a, b, c) --> 0	1	2
a = { a, { a } }
print(a[1], a[2][1]) --> 0	0
