local t = { "a", x = 1, "b"; ["y z"] = 2, [10] = "ten", "c", }
print(t[1], t[2], t[3], t.x, t["y z"], t[10]) --> a	b	c	1	2	ten
print(#{}, #{ nil }, #{ nil, nil }, #{ 1, nil, 3 }, #{ nil, nil, 3 }, #{ 1, 2, nil }, #{ n = 1 })
--> 0	0	0	3	3	2	0
print(#{ table.unpack({ 1, nil, 3 }, 1, 3) }, #table.pack(nil, 2)) --> 3	2
print(({ x = 1, x = 2 }).x, next({ x = 1, x = nil }), next({ x = nil })) --> 2	nil	nil
print(({ [1] = "key", "item" })[1], ({ "item", [1] = "key" })[1], #{ [1] = 1, [2] = 2, [3] = 3 }) --> item	item	3

local function make() return { 1, 2, name = "fresh", inner = {} } end
local first, second = make(), make()
first[1], first.name, first.inner.x = 0, "changed", true
print(second[1], second.name, second.inner.x, make()[1]) --> 1	fresh	nil	1
