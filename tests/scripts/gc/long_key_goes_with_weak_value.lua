-- varies
collectgarbage()
local before = collectgarbage("count")
local cache = setmetatable({}, { __mode = "kv" })
cache[("a"):rep(1 << 20)] = 1
cache[("b"):rep(1 << 20)] = {}
collectgarbage()
print((collectgarbage("count") - before + 512) // 1024) --> 1.0
print(cache[("a"):rep(1 << 20)], next(cache, (next(cache)))) --> 1	nil
