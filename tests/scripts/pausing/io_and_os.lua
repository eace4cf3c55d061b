-- flags: --slice 50 --clock virtual
local beside = dofile("support/beside.lua")
local file, text = io.tmpfile(), ("0123456789"):rep(20000)
local function read(format, sibling)
  file:seek("set")
  local has_run, result = beside(sibling, file.read, file, format)
  return has_run, result == text
end

print((beside(nil, file.write, file, text))) --> true
print(read("a")) --> true	true
print(read("l")) --> true	true
print(read(#text)) --> true	true
file:flush()
file:seek("set")
print((beside(nil, file:lines()))) --> true

-- A short write is never split.
local other = io.tmpfile()
print((beside(nil, other.write, other, text:sub(1, 9000), "\n"))) --> false

-- A file that is closed meanwhile gives a failure.
print(read("a", function() file:close() end)) --> true	false
print(beside(function() other:close() end, other.write, other, text)) --> true	nil

local has_run, date = beside(nil, os.date, ("%%"):rep(1000))
print(has_run, #date) --> true	1000
