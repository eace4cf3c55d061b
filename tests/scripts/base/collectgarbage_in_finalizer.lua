-- varies
setmetatable({}, {
  __gc = function()
    print(collectgarbage(), collectgarbage("count"), collectgarbage("stop")) --> nil	nil	nil
    print(coroutine.wrap(collectgarbage)("step")) --> nil
  end,
})
collectgarbage()
print(collectgarbage("isrunning")) --> true
