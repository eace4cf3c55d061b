local yield, resume = coroutine.yield, coroutine.resume

local function warm(body)
  local generator = coroutine.create(body)
  for i = 1, 60 do assert(resume(generator, i)) end
  return generator
end

local function summing(sum)
  while true do
    local more = yield(sum)
    if more == "stop" then return sum, "a", "b", "c" end
    sum = sum + (more or -1)
  end
end

local generator = warm(summing)
print(resume(generator)) --> true	1829
print(resume(generator, 1, 2, 3)) --> true	1830
print(resume(generator, 0.5)) --> true	1830.5
print(resume(generator, "stop")) --> true	1830.5	a	b	c
print(resume(generator)) --> false	cannot resume dead coroutine

generator = warm(summing)
print(debug.setlocal(generator, 1, 1, "10"), resume(generator, 5)) --> sum	true	15
print((resume(generator, {})), coroutine.status(generator)) --> false	dead

generator = warm(summing)
local lines = 0
debug.sethook(generator, function() lines = lines + 1 end, "l")
print(select(2, resume(generator, 1)), lines > 0) --> 1831	true

-- The same code, but not as the first frame.
generator = warm(function(first) return "outer", summing(first) end)
print(resume(generator, "stop")) --> true	outer	1830	a	b	c
generator = warm(function(first) return pcall(summing, first) end)
print(select(3, resume(generator, "stop"))) --> 1830	a	b	c

-- A chain of them still counts towards the limit on nesting.
local function nested(depth)
  local inner = depth > 0 and nested(depth - 1)
  local outer = coroutine.wrap(function()
    for i = 1, 12 do yield(i) end
    while true do yield(inner and inner() + 1 or 0) end
  end)
  for _ = 1, 12 do outer() end
  return outer
end
print(nested(20)()) --> 20
local ok, message = pcall(nested(210))
print(ok, message:match("C stack overflow")) --> false	C stack overflow

-- A resume that leaves the shortcut still passes all of its arguments, new tables among them.
local function feed(target, i)
  local point = { x = i }
  local _, first, second = resume(target, point, i, point)
  return first, second
end
generator = coroutine.create(function(point) while true do point = yield(point.x) end end)
for i = 1, 60 do assert(feed(generator, i) == i) end
print(feed(coroutine.create(function(a, i, b) return a == b, a.x + i end), 4)) --> true	8
