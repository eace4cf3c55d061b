local function counter()
  local count = 0
  return function() count = count + 1 end, function() return count end
end
local bump, read = counter()
local other_bump, other_read = counter()
bump() bump() other_bump()
print(read(), other_read()) --> 2	1

local open = 1
local function set(v) open = v end
local function get() return open end
set(2)
print(open) --> 2
open = 3
print(get()) --> 3

local function nested(a)
  return function(b) return function(c) return function() a = a + 1 return a, b, c end end end
end
local middle = nested(0)
local first, second = middle("p")("q"), middle("r")("s")
print(first()) --> 1	p	q
print(second()) --> 2	r	s

local rescued
pcall(function()
  local doomed = "survives the error"
  rescued = function() return doomed end
  error("unwind")
end)
print(rescued()) --> survives the error
