local backwards = setmetatable({ "a", "b" }, {
  __pairs = function(t)
    return function(_, i) if i > 1 then return i - 1, t[i - 1] end end, nil, #t + 1
  end,
})
for i, v in pairs(backwards) do print(i, v) end
--> 2	b
--> 1	a

local plain = setmetatable({}, { __index = { inherited = true } })
local step, state, first = pairs(plain)
print(step == next, state == plain, first, next(plain)) --> true	true	nil	nil
