-- skip: stress
-- varies
-- A weak table that the collector is nearly always going through must still lose its dead entries' places.
local cache, keys = setmetatable({}, { __mode = "k" }), {}
for index = 1, 20000 do
  keys[index] = {}
  cache[keys[index]] = index
end
for index = 101, 20000 do keys[index] = nil end
collectgarbage("setpause", 100)
local peak = 0
for index = 1, 300000 do
  cache[{}] = { index }
  if index % 1000 == 0 then peak = math.max(peak, collectgarbage "count") end
end
print(peak < 14000) --> true
for index = 1, 100 do assert(cache[keys[index]] == index) end
