-- Lines, counts and numbers that straddle the buffer's refills.
-- skip: stress
local file, lengths = io.tmpfile(), { 4095, 0, 1, 8191, 70000, 300000, 3 }
for _, length in ipairs(lengths) do file:write(("x"):rep(length), "\n") end
for i = 1, 3000 do file:write(i * 1001, " ") end
local size = file:seek()

file:seek("set")
for _, length in ipairs(lengths) do assert(file:read() == ("x"):rep(length)) end
for i = 1, 3000 do assert(file:read("n") == i * 1001) end
file:seek("set")
print(size, #file:read(200000), #file:read("a")) --> 405190	200000	205190
file:seek("set")
print(#file:read(1 << 20)) --> 405190
