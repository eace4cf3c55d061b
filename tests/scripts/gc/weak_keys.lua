-- varies
local function count(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end
local kept, by_key, by_both = {}, setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "kv" })
local function fill()
  for i = 1, 100 do
    local key = {}
    by_key[key], by_both[key] = { i }, i % 20 == 0 and key or {}
    if i % 10 == 0 then kept[#kept + 1] = key end
  end
  by_key[1], by_key[("name"):rep(20)] = { "strong" }, { "strong" }
end
fill()
collectgarbage()
print(count(by_key), count(by_both), by_key[kept[3]][1], by_key[1][1], by_key[("name"):rep(20)][1])
--> 12	5	30	strong	strong
kept = nil
collectgarbage()
print(count(by_key), count(by_both)) --> 2	0
