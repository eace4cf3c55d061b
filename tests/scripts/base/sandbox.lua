-- flags: --sandbox
print(io.open, io.popen, io.read, os.execute, os.getenv, os.exit, dofile, debug.sethook) --> nil	nil	nil	nil	nil	nil	nil	nil
print(load(string.dump(function() end))) --> nil	attempt to load a binary chunk in a sandbox
print((pcall(require, "neap.net")), #package.searchers) --> false	1
io.write(type(os.time()), " "):write(type(debug.traceback()), "\n") --> number string
print(require("neap.task").spawn(type, 1):join()) --> number
