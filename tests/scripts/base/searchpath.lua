print(package.searchpath("modules.plain", "?.txt;?.lua")) --> modules/plain.lua
print(package.searchpath("modules::plain", "?.lua", "::", "//")) --> modules//plain.lua
print(package.searchpath("a.b", "?-?;x", ""))
--> nil	no file 'a.b-a.b'
--> 	no file 'x'
print((package.config:gsub("\n", ""))) --> /;?!-
