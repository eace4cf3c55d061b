-- varies
local piece, turns = ("x"):rep(100000), 0
local resume = coroutine.wrap(string.gsub)
collectgarbage()
local before = collectgarbage("count")
resume("aaaaaa", "a", function()
  turns = turns + 1
  return turns < 6 and piece or coroutine.yield()
end)
collectgarbage()
print(collectgarbage("count") - before > 400) --> true
