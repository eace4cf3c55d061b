print(package.loadlib("a.so", "luaopen_a")) --> nil	C modules are not enabled	absent
package.path, package.cpath = "", "modules/?.lua"
print(pcall(require, "plain"))
--> false	error loading module 'plain' from file 'modules/plain.lua':
--> 	C modules are not enabled
