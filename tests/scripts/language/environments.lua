answer = 42
print(answer, _G.answer, _ENV.answer, _ENV == _G, _G._G == _G) --> 42	42	42	true	true
answer = nil
print(answer, rawget(_G, "answer")) --> nil	nil

local print = print
do
  local _ENV = { x = "inner" }
  y = x .. "!"
  print(x, y, type) --> inner	inner!	nil
end
print(x, y) --> nil	nil

local function within(_ENV) return function() count = count + 1 return count end end
local first, second = within { count = 0 }, within { count = 10 }
print(first(), first(), second()) --> 1	2	11

local env = { base = 1 }
load("derived = base + 1", "=t", "t", env)()
print(env.derived, derived) --> 2	nil

local function read() return marker end
local globals = _ENV
_ENV = { marker = "replaced" }
print(read()) --> replaced
_ENV = globals
print(read()) --> nil
print(pcall(load("return x", "=t", "t", nil))) --> false	t:1: attempt to index a nil value (upvalue '_ENV')
