-- varies
collectgarbage()
collectgarbage("stop")
local function growth()
  local before = collectgarbage("count")
  local object = {}
  return collectgarbage("count") - before, object
end
growth()
local size, is_steady = growth(), true
for _ = 1, 2000 do is_steady = is_steady and growth() == size end
print(size > 0, is_steady) --> true	true
