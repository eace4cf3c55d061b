-- varies
print(os.execute()) --> true
print(os.execute("echo from the child")) --> from the child
--> true	exit	0
print(os.execute("exit 3")) --> nil	exit	3
print(io.popen("kill -9 $$"):close()) --> nil	signal	9
local pipe = io.popen("echo out")
print(pipe:read("l"), pipe:seek()) --> out	nil	Illegal seek	29
print(pipe:close()) --> true	exit	0
print(io.popen("tr a-z A-Z", "w"):write("upper\n"):close()) --> UPPER
--> true	exit	0
print(pcall(io.popen, "true", "r+")) --> false	bad argument #2 to 'io.popen' (invalid mode)
