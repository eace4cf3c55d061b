local function line(source) return select(2, pcall(load(source, "=t"))):match("^t:(%d+):") end
print(line("local a = 1\nlocal b = a +\n{}"), line("local a = 1\n+\n{}"), line("local a = 'x'\n..\n{}")) --> 2	2	2
print(line("local f\nf(\n1,\n2)"), line("local t = {\n1,\n#5,\n}"), line("local a = -\n{}")) --> 2	3	1
print(line("\nfor k in\n5\ndo\nend"), line("\nfunction missing.field()\nend")) --> 3	2
print(line("local s = [[\n\n]] --[[\n]] error('x')"), line("local s = 'a\\\nb\\z\n\n' error('x')")) --> 4	4
print(line("\r\n\r\nerror('x')"), line("\r\rerror('x')"), line(("\n"):rep(70000) .. "error('x')")) --> 3	3	70001
