-- varies
local path = os.tmpname()
io.open(path, "w"):write("1 a\n2 b\n3 c"):close()
local seen = {}
for number, rest in io.lines(path, "n", "l") do seen[number] = rest end
print(table.concat(seen)) -->  a b c

local next_line, _, _, file = io.lines(path)
print(next_line(), next_line(), next_line(), io.type(file), next_line(), io.type(file)) --> 1 a	2 b	3 c	file	nil	closed file
print(pcall(next_line)) --> false	file is already closed

file = io.open(path)
for _ in file:lines("L") do end
print(io.type(file), pcall(io.open(path, "a"):lines())) --> file	false	Bad file descriptor
print(pcall(io.lines, "no/such/file")) --> false	cannot open file 'no/such/file' (No such file or directory)
os.remove(path)
