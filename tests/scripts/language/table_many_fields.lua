local function count(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end
local stores = {}
for i = 1, 300 do stores[i] = ("t.f%d = %d"):format(i, i) end
local fill = load("local t = {} " .. table.concat(stores, " ") .. " return t")
local t, twin = fill(), fill()
print(count(t), t.f1, t.f32, t.f65, t.f300, t["f" .. 129], t.f301) --> 300	1	32	65	300	129	nil

for i = 1, 300, 2 do t["f" .. i] = nil end
print(count(t), t.f1, t.f2, count(twin), twin.f1) --> 150	nil	2	300	1
t.f1, t.extra = "back", true
print(count(t), t.f1, twin.extra) --> 152	back	nil

-- The same names in other orders, and a field that comes and goes.
local a, b = { x = 1, y = 2 }, { y = 3, x = 4 }
for i = 1, 200 do
  a.x = nil
  a["temporary" .. i] = i
  a["temporary" .. i] = nil
  a.x = i
end
print(a.x, a.y, b.x, b.y, count(a)) --> 200	2	4	3	2
