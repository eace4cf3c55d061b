-- Inlined metamethods give way when the operand, the metatable or the handler changes.
local M = {}
function M.__index(_, key) return key * 2 end
function M.__newindex(t, key, value) rawset(t, "last", key + value) end
function M.__lt(a, b) return a.v < b.v end
function M.__le(a, b) return a.v <= b.v and 1 end
function M.__eq(a, b) return a.v == b.v end
function M.__len(a) return a.v end
function M.__unm(a) return -a.v end
function M.__call(self, x, y) return self.v + x + (y or 0) end
local function new(v) return setmetatable({ v = v, last = 0 }, M) end
local function tail(f, x) return f(x) end

local a, b, sum = new(1), new(2), 0
for i = 1, 600 do
  if i == 200 then b = a end
  if i == 300 then rawset(a, 7, 1000) end
  if i == 400 then M.__call = function(_, x) return -x end end
  if i == 500 then M.__index = { [3] = 5, [4] = 5, [5] = 5, [6] = 5 } end
  a[i + 10] = 1
  sum = sum + a[i % 5 + 3] + a.last + #b + -a + a(i, 1) + tail(b, i)
  sum = sum + (a < b and 1 or 0) + (a <= b and 10 or 0) + (a == b and 100 or 0)
end
print(sum) --> 258233
