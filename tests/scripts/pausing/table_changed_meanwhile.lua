-- flags: --slice 50
-- skip: stress
-- varies
-- A sibling may do anything to the table at any stage of a paused call. The call then ends, one way or another.
local task = require "neap.task"
local N = 1100
local changes = {
  function(t) for i = N, 1, -1 do t[i] = nil end t[4 * N] = 1 collectgarbage() end,
  function(t) for i = 1, 2 * N, 3 do t[i] = {} end end,
}
local calls = { table.sort, table.concat, function(t) table.move(t, 1, N, 3) end }
local disturbed = 0
for _, call in ipairs(calls) do
  for _, change in ipairs(changes) do
    for _, turns in ipairs({ 0, 1, 6, 30, 55 }) do
      local t, is_inside = {}, true
      for i = 1, N do t[i] = tostring(i * 7919 % 1201) end
      local sibling = task.spawn(function()
        for _ = 1, turns do task.yield() end
        if is_inside then disturbed = disturbed + 1 end
        change(t)
      end)
      pcall(call, t)
      is_inside = false
      sibling:join()
    end
  end
end
print(disturbed >= 12) --> true
