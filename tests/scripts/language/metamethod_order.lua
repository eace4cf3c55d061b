local function show(v) return type(v) == "table" and v.name or v end
local last
local meta = {
  __lt = function(a, b) last = show(a) .. "<" .. show(b) return 0 end,
  __le = function(a, b) last = show(a) .. "<=" .. show(b) end,
}
local a, b = setmetatable({ name = "a" }, meta), { name = "b" }
print(a < b, last) --> true	a<b
print(a > b, last) --> true	b<a
print(a <= b, last) --> false	a<=b
print(a >= b, last) --> false	b<=a
print(a < 1, last) --> true	a<1
print(a > 1, last) --> true	1<a
print(1.0 <= a, last) --> false	1.0<=a
print(2 >= a, last) --> false	a<=2
print("s" < a, last) --> true	s<a
if a < b and not (a <= b) then print("as conditions") end --> as conditions

local by_rank = { __lt = function(x, y) return x.rank < y.rank end }
local items = {}
for i, rank in ipairs { 3, 1, 2 } do items[i] = setmetatable({ rank = rank }, by_rank) end
table.sort(items)
print(items[1].rank, items[2].rank, items[3].rank) --> 1	2	3
