-- varies
-- skip: stress
-- Marking must not recurse along a chain.
local list, closure = nil, function() return nil end
for _ = 1, 20000 do
  local previous = closure
  list, closure = { list }, function() return previous end
end
collectgarbage()
local length = 0
while list do list, closure, length = list[1], closure(), length + 1 end
print(length, closure()) --> 20000	nil
