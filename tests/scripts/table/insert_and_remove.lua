local t = { "a", "b" }
table.insert(t, "d")
table.insert(t, 3, "c")
table.insert(t, 1, "_")
table.insert(t, #t + 1, "e")
print(table.concat(t)) --> _abcde
print(table.remove(t, 1), table.remove(t), table.remove(t, #t + 1), table.concat(t)) --> _	e	nil	abcd
print(table.remove({}), table.remove({ [0] = "zero" }), select("#", table.remove({}))) --> nil	zero	1
print(pcall(table.insert, t, 0, "x")) --> false	bad argument #2 to 'table.insert' (position out of bounds)
print(pcall(table.insert, t, 6, "x")) --> false	bad argument #2 to 'table.insert' (position out of bounds)
print(pcall(table.insert, t)) --> false	wrong number of arguments to 'insert'
print(pcall(table.remove, t, 6)) --> false	bad argument #2 to 'table.remove' (position out of bounds)
print(pcall(table.insert, "text", 1)) --> false	bad argument #1 to 'table.insert' (table expected, got string)

local long = {}
for i = 1, 100 do table.insert(long, (i + 1) // 2, i) end
for i = 1, 90 do table.remove(long, i % #long + 1) end
print(table.concat(long, " ")) --> 2 26 58 82 95 83 79 55 23 11
