local x = 1
do
  local x = x + 1
  local x = x * 10
  print(x) --> 20
end
print(x) --> 1

-- A local without a value is nil each time, whatever its register held.
for i = 1, 2 do
  local fresh
  print(fresh)
  --> nil
  --> nil
  fresh = i
end
do local _, _, _ = 1, 2, 3 end
local a, b, c
print(a, b, c) --> nil	nil	nil

local function recursive() return recursive end
local plain = function() return plain end
print(recursive() == recursive, plain()) --> true	nil

local rounds = 0
repeat
  local done = rounds == 2
  rounds = rounds + 1
until done
print(rounds) --> 3
print((function(same, same) return same end)(1, 2)) --> 2
