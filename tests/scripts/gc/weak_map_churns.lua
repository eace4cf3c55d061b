-- varies
-- skip: stress
-- A huge weak table is compacted while the collector scans and clears it.
local LIVE = 12000
for _, mode in ipairs { "k", "v" } do
  local cache, kept = setmetatable({}, { __mode = mode }), {}
  for i = 1, 8 * LIVE do
    local key = { i }
    kept[i % LIVE + 1], cache[key] = key, key
  end
  for _, key in ipairs(kept) do assert(cache[key] == key) end
  local last = 0
  for key, value in pairs(cache) do
    assert(key == value and key[1] > last)
    last = key[1]
  end
  print(last)
end
--> 96000
--> 96000
