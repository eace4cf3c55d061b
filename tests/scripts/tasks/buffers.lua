local task = require "neap.task"

for _, capacity in ipairs{1, 3, 40, math.huge} do
  local ch, longest, expected = task.channel(capacity), 0, 1
  task.spawn(function()
    local ch <close> = ch
    for i = 1, 150 do ch:send({i}) end
  end)
  for _ = 1, 1000 do task.yield() end
  for v in ch.recv, ch do
    assert(v[1] == expected)
    longest, expected = math.max(longest, #ch), expected + 1
  end
  print(longest, expected, ch:recv())
end
--> 1	151	nil	false
--> 3	151	nil	false
--> 40	151	nil	false
--> 149	151	nil	false
