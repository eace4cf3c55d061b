-- Every function of `table`, on short and on long input.
local insert, remove, concat, move, sort, pack, unpack =
  table.insert, table.remove, table.concat, table.move, table.sort, table.pack, table.unpack
local LONG = 10000

local function list(count, make)
  local items = {}
  for i = 1, count do items[i] = make(i) end
  return items
end
local function scrambled(i) return (i * i * 7919 + i * 104729) % 1000003 end
local function word(i) return ("%x-word"):format(scrambled(i)) end
local function proxy(items)
  return setmetatable({}, {
    __index = function(_, key) return items[key] end,
    __newindex = function(_, key, value) items[key] = value end,
    __len = function() return #items end,
  })
end

-- Each sort starts from a fresh copy.
local function sorting(count, make, less)
  local source, copy = list(count, make), {}
  return function() sort(move(source, 1, count, 1, copy), less) end
end
local function record(i) return { key = scrambled(i) } end
local function by_key(a, b) return a.key < b.key end
local function greater(a, b) return a > b end
local ordered = { __lt = by_key }

local few, many, target = list(4, scrambled), list(LONG, scrambled), list(LONG, scrambled)
local few_words, many_words = list(4, word), list(LONG, word)
local pages = list(100, function(i) return word(i):rep(1000) end)
local floats = list(1000, function(i) return scrambled(i) / 7 end)
local object = setmetatable(list(100, scrambled), { __index = {} })
local hidden_source = list(100, scrambled)
local hidden = proxy(list(100, scrambled))

return {
  { "concat", function() return concat(few_words) end },
  { "concat separator", function() return concat(few_words, ", ") end },
  { "concat integers", function() return concat(few, ",") end },
  { "concat long", function() return concat(many_words, "\n") end },
  { "concat long integers", function() return concat(many, ",") end },
  { "concat long floats", function() return concat(floats, ",") end },
  { "concat long items", function() return concat(pages) end },
  { "concat proxy", function() return concat(hidden, ",") end },
  { "insert and remove last", function() insert(few, 1) return remove(few) end },
  { "insert and remove first", function() insert(few, 1, 1) return remove(few, 1) end },
  { "insert and remove first long", function() insert(many, 1, 1) return remove(many, 1) end },
  { "insert and remove first object", function() insert(object, 1, 1) return remove(object, 1) end },
  { "insert and remove first proxy", function() insert(hidden, 1, 1) return remove(hidden, 1) end },
  { "insert growing", function() local items = {} for i = 1, 1000 do insert(items, i) end end },
  { "move", function() return move(few, 1, 4, 1, target) end },
  { "move to new", function() return move(few, 1, 4, 1, {}) end },
  { "move long", function() return move(many, 1, LONG, 1, target) end },
  { "move long to new", function() return move(many, 1, LONG, 1, {}) end },
  { "move long within", function() return move(target, 2, LONG, 1) end },
  { "move proxy", function() return move(hidden, 1, 100, 1, hidden) end },
  { "pack", function() return pack(1, 2, 3) end },
  { "pack long", function() return pack(unpack(many, 1, 1000)) end },
  { "sort 2", sorting(2, scrambled) },
  { "sort 8", sorting(8, scrambled) },
  { "sort 3 comparator", sorting(3, record, by_key) },
  { "sort 8 comparator", sorting(8, record, by_key) },
  { "sort 8 strings", sorting(8, word) },
  { "sort long integers", sorting(LONG, scrambled) },
  { "sort long floats", sorting(LONG, function(i) return scrambled(i) / 3 end) },
  { "sort long strings", sorting(LONG, word) },
  { "sort long strings with one prefix", sorting(LONG, function(i) return "/usr/share/" .. word(i) end) },
  { "sort long comparator", sorting(LONG, record, by_key) },
  { "sort long sorted", sorting(LONG, function(i) return -i end, greater) },
  { "sort long reversed", sorting(LONG, function(i) return i end, greater) },
  { "sort long few values", sorting(LONG, function(i) return scrambled(i) % 4 end, greater) },
  { "sort long __lt", sorting(LONG, function(i) return setmetatable(record(i), ordered) end) },
  { "sort proxy", function() sort(move(hidden_source, 1, 100, 1, hidden)) end },
  { "unpack", function() return unpack(few) end },
  { "unpack range", function() return unpack(many, 5, 7) end },
  { "unpack long", function() return unpack(many, 1, 1000) end },
  { "unpack proxy", function() return unpack(hidden) end },
}
