-- varies
-- A string that is made again while its dead twin awaits the sweep must stay alive and equal.
local index = {}
for round = 1, 30 do
  for i = 1, 20 do local _ = "name" .. round + 1 .. "." .. i end
  for i = 1, 20 do index["name" .. round .. "." .. i] = i end
  collectgarbage("step")
end
collectgarbage()
local sum = 0
for round = 1, 30 do
  for i = 1, 20 do sum = sum + index[("name%d.%d"):format(round, i)] end
end
print(sum) --> 6300
