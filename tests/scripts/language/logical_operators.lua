-- `and`, `or` and `not` agree as values, as conditions and when assigned to one of their operands.
print(nil and 1, false and 1, 0 and 1, nil or false, false or nil, "" or 1, not 0, not nil, not not {})
--> nil	false	1	false	nil		false	true	true
print(false and error("skipped"), true or error("skipped")) --> false	true

local function both(a, b) if a then return b end return a end
local function either(a, b) if a then return a end return b end
local values, checked = { nil, false, true, 0 }, 0
for case = 0, 63 do
  local a, b, c = values[case % 4 + 1], values[case // 4 % 4 + 1], values[case // 16 + 1]
  assert((a and b or c) == either(both(a, b), c))
  assert(((a or b) and c) == both(either(a, b), c))
  assert((not (a and b) or c) == either(not both(a, b), c))
  assert((a == b and c or not a) == either(both(a == b, c), not a))
  assert((a and (b or nil) and 7) == both(both(a, either(b, nil)), 7))
  local taken = false
  if a and not (b or c) or not a and c then taken = true end
  assert(taken == not not either(both(a, not either(b, c)), both(not a, c)))
  local expected = either(both(b, c), a)
  a = b and c or a
  assert(a == expected)
  checked = checked + 1
end
print(checked) --> 64
