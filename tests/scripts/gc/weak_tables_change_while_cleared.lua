-- varies
-- So many that the collector must let the program run between them.
local tables, live = {}, {}
local class = setmetatable({ method = live }, { __mode = "v" })
local object = setmetatable({}, { __index = class })
for i = 1, 300 do tables[i] = setmetatable({}, { __mode = i % 2 == 0 and "v" or "kv" }) end

local function use(weak, round)
  assert(weak.live == (round > 1 and live or nil) and #weak >= 0)
  weak.live, weak.dead, weak[round + 0.5] = live, {}, {}
  table.insert(weak, live)
  assert(weak[#weak] == live and table.remove(weak) == live)
  weak[1], weak[2] = live, {}
  for i, item in ipairs(weak) do assert(i > 1 or item == live) end
  for key, value in pairs(weak) do assert(type(value) == "table" and weak[key] == value) end
  class.other = {}
  assert(object.method == live and (object.other == nil or next(object.other) == nil))
end

for round = 1, 8 do
  for i = 1, #tables do
    use(tables[i], round)
    if i % 60 == 0 then collectgarbage("step") end
  end
end
collectgarbage()
local count = 0
for _, weak in ipairs(tables) do
  for _ in pairs(weak) do count = count + 1 end
end
print(count) --> 600
