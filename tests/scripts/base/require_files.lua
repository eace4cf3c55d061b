package.path, package.cpath = "modules/?.lua;modules/?/init.lua", "modules/?.so"
local plain, file = require "plain"
print(plain[1], plain[2], file) --> plain	modules/plain.lua	modules/plain.lua
print(require "plain" == plain, select("#", require "plain")) --> true	1
print(require "silent", require "silent", runs) --> true	true	1
print(require "nested") --> nested	modules/nested/init.lua
print(pcall(require, "broken"))
--> false	error loading module 'broken' from file 'modules/broken.lua':
--> 	modules/broken.lua:1: unexpected symbol near '='
print(pcall(require, "a.b"))
--> false	module 'a.b' not found:
--> 	no field package.preload['a.b']
--> 	no file 'modules/a/b.lua'
--> 	no file 'modules/a/b/init.lua'
--> 	no file 'modules/a/b.so'
--> 	no file 'modules/a.so'

local run = coroutine.wrap(require)
run("yields")
print(run("resumed"), package.loaded.yields) --> resumed	resumed

package.path = nil
print(pcall(require, "other")) --> false	'package.path' must be a string
