-- The same records through dkjson, lua-MessagePack, basexx and inspect.
local json, message_pack, basexx, inspect = require "dkjson", require "MessagePack", require "basexx", require "inspect"

local rows = {}
for i = 1, 1200 do
  rows[i] = {
    id = i, title = ('Entry "%d"\tof the log'):format(i), weight = i / 8, words = { "alpha", "beta", "word" .. i % 40 },
    flags = { long = i % 3 == 0, seen = i % 2 == 0 }, place = { x = i % 17, y = -i },
  }
end

local size = 0
for _ = 1, 5 do
  local text = json.encode(rows)
  local packed = message_pack.pack(json.decode(text))
  rows = message_pack.unpack(packed)
  size = size + #text + #basexx.from_base64(basexx.to_base64(packed:sub(1, 9000))) + #inspect(rows)
end
print(size)
