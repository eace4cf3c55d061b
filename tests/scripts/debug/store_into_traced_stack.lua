-- varies
-- The only reference to each new table is in a suspended stack, which the collector may have traced already.
local thread = coroutine.create(function(held)
  for _ = 1, 200 do coroutine.yield() end
end)
coroutine.resume(thread)

local intact = 0
for turn = 1, 200 do
  debug.setlocal(thread, 1, 1, { turn })
  for _ = 1, 5 do local _ = { 0 } end
  if turn % 4 == 0 then collectgarbage("step") end
  if select(2, debug.getlocal(thread, 1, 1))[1] == turn then intact = intact + 1 end
end
print(intact) --> 200
