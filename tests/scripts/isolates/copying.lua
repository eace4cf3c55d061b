local isolate = require "neap.isolate"
local channel = isolate.channel(1)
local function copy(value)
  channel:send(value)
  return (channel:recv())
end

print(copy(1), copy(1.0), copy(-0.0), copy(math.mininteger), copy(false), copy(nil)) --> 1	1.0	-0.0	-9223372036854775808	false	nil
for _, length in ipairs { 0, 22, 23, 256, 257, 40000 } do
  local text = ("\0x"):rep(length):sub(1, length)
  assert(copy(text) == text and copy { [text] = text }[text] == text)
end

local ring, shared = {}, {}
ring.next = { next = ring, [shared] = shared, shared }
local got = copy(ring)
print(got ~= ring, got.next.next == got, got.next[got.next[1]] == got.next[1]) --> true	true	true

local keys = {}
for key in pairs(copy { 1, 2, z = 1, [2.5] = 1, a = 1, [true] = 1, [9] = 1 }) do keys[#keys + 1] = tostring(key) end
print(table.concat(keys, " "), #copy { 1, nil, 3 }) --> 1 2 z 2.5 a true 9	3

-- Closures that share a variable still do.
local function counter()
  local count = 0
  return { add = function() count = count + 1 end, get = function() return count end }
end
local original = counter()
local two = copy { original, counter() }
two[1].add()
print(two[1].get(), two[2].get(), original.get()) --> 1	0	0
local function factorial(n) return n < 2 and 1 or n * factorial(n - 1) end
print(copy(factorial)(5), copy(load("return x", "=", "t", { x = 6 }))(), copy(print) == print) --> 120	6	true

local class = { __mode = "v", __len = function() return 42 end }
local objects = copy { setmetatable({}, class), setmetatable({ {} }, class) }
collectgarbage()
print(#objects[1], getmetatable(objects[1]) == getmetatable(objects[2]), objects[2][1]) --> 42	true	nil
print(copy(channel) == channel, copy(io.stdout) == io.stdout, copy(require) == require) --> true	true	true
-- varies
