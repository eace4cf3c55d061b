local file = io.tmpfile()
do local _ <close> = file end
-- A new file may take the place of the old one, which stays closed.
local other = io.tmpfile()
print(io.type(file), io.type(other), io.type({}), tostring(file), tostring(other):match("^file %(0x%x+%)$") ~= nil) --> closed file	file	nil	file (closed)	true
print(pcall(file.write, file, "x")) --> false	attempt to use a closed file
print(pcall(file.close, file)) --> false	attempt to use a closed file
print(pcall(function() other.read({}) end)) --> false	closed_files.lua:8: bad argument #1 to 'read' (FILE* expected, got table)
print(pcall(string.rep, other)) --> false	bad argument #1 to 'string.rep' (string expected, got FILE*)
