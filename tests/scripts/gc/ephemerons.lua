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

-- One key, itself reached only through a weak key, has values in several tables.
local outer, root, sets = setmetatable({}, { __mode = "k" }), {}, {}
for i = 1, 7 do sets[i] = i == 4 and outer or setmetatable({}, { __mode = "k" }) end
local function share()
  local shared = {}
  outer[root] = shared
  for i, set in ipairs(sets) do set[shared] = { i } end
end
share()
collectgarbage()
collectgarbage()
local total = 0
for _, set in ipairs(sets) do total = total + set[outer[root]][1] end
print(total) --> 28
