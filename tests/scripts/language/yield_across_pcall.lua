local resume = coroutine.wrap(function()
  coroutine.yield(pcall(function() return coroutine.yield("returns later"), "second" end))
  coroutine.yield(pcall(function() error(coroutine.yield("fails later"), 0) end))
  coroutine.yield(xpcall(function() error(coroutine.yield("handled later"), 0) end, string.upper))
  coroutine.yield(pcall(pcall, coroutine.yield, "direct"))
  return pcall(function()
    local _, err = pcall(function() error(coroutine.yield("inner"), 0) end)
    error(err .. coroutine.yield("between"), 0)
  end)
end)
for i = 1, 11 do print(resume("v" .. i)) end
--> returns later
--> true	v2	second
--> fails later
--> false	v4
--> handled later
--> false	V6
--> direct
--> true	true	v8
--> inner
--> between
--> false	v10v11
