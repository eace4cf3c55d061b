-- varies
-- skip: stress
local holder = {}
local function reclaims(build)
  collectgarbage()
  local before = collectgarbage("count")
  build()
  collectgarbage()
  local held = collectgarbage("count") - before
  holder.data = nil
  collectgarbage()
  collectgarbage()
  return held > 100 and collectgarbage("count") - before < held / 2
end

print(reclaims(function() holder.data = ("x"):rep(1 << 20) end)) --> true
print(reclaims(function()
  for _ = 1, 5000 do
    local node = { next = holder.data }
    node.self, holder.data = node, node
  end
end)) --> true
print(reclaims(function()
  holder.data = {}
  for i = 1, 2000 do
    holder.data[i] = coroutine.wrap(function() coroutine.yield() end)
    holder.data[i]()
  end
end)) --> true
