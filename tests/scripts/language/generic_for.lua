local function upto(limit, i) if i < limit then return i + 1, i * i end end
for i, square, missing in upto, 2, 0 do print(i, square, missing) end
--> 1	0	nil
--> 2	1	nil

-- Only nil ends the loop.
local queue, position = { false, 0 }, 0
for v in function() position = position + 1 return queue[position] end do print(v) end
--> false
--> 0

-- The iterator gets exactly the state and the previous value, even if the body changes its variable.
local function counted(...) local _, last = ... if last < 2 then return last + 1, select("#", ...) end end
for i, arguments in counted, nil, 0, nil, "dropped" do
  print(i, arguments)
  --> 1	2
  --> 2	2
  i = 100
end

local callable = setmetatable({ top = 2 }, { __call = function(self, _, i) return upto(self.top, i or 0) end })
for i in callable do print(i) end
--> 1
--> 2
for a, b, c, d, e, f in function(_, done) if not done then return 1, 2, 3, 4, 5, 6, 7 end end do
  print(a, b, c, d, e, f) --> 1	2	3	4	5	6
end
print(pcall(load("for _ in 5 do end", "=t")))
--> false	t:1: attempt to call a number value (for iterator 'for iterator')
print(pcall(load("for _ in nil do end", "=t")))
--> false	t:1: attempt to call a nil value (for iterator 'for iterator')
