-- varies
local client, server = dofile("support/pair.lua")()
print(client:write("one\n", "two\n", 12, " ", 0.5, "\nabcdefg\nh\ni\nrest") == client) --> true
print(client:shutdown()) --> true
print(server:read(), server:read("L") == "two\n") --> one	true
print(server:read("n", "n", "l")) --> 12	0.5	
print(server:read(2), server:recv(3), server:read(0)) --> ab	cde	
for first, second in server:lines("l", 1) do
  print(first, second) --> fg	h
  break
end
print(server:read("l", "l", "l", "l", "l")) --> 	i	rest	nil
print(server:read("a"), server:read(1), server:recv()) --> 	nil	nil

-- The other half is still open.
server:write("a\nb\n"):close()
for line in client:lines() do io.write(line, ";") end
print() --> a;b;
