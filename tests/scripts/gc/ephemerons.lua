-- varies
-- A value is reachable only if its key is, even when it points back at the key.
local function count(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end
local first, second = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
local function add_cycles()
  local a, b, own = {}, {}, {}
  first[own], first[a], second[b] = { own }, b, a
end
add_cycles()
collectgarbage()
print(count(first), count(second)) --> 0	0

-- A chain that alternates between the tables, entered from its far end.
local roots = {}
local function add_chain()
  local link = {}
  for i = 1, 100 do
    local key = {};
    (i % 2 == 0 and first or second)[key], link = link, key
  end
  roots.head = link
end
add_chain()
collectgarbage()
print(count(first), count(second)) --> 50	50
roots.head = nil
collectgarbage()
print(count(first), count(second)) --> 0	0
