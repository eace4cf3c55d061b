-- varies
-- Fresh objects are stored into old ones by every route, between steps of a cycle.
local ballast = {}
for i = 1, 200 do ballast[i] = { i } end
local old, list, keyed, inherits = {}, {}, {}, {}
local get, set = (function()
  local closed
  return function() return closed end, function(v) closed = v end
end)()
local get_open, set_open = coroutine.wrap(function()
  local open
  coroutine.yield(function() return open end, function(v) open = v end)
end)()
local swap = coroutine.wrap(function(held) while true do held = coroutine.yield(held) end end)

local function store(i)
  old.field, old[1], keyed[{ i }] = { i }, { i }, i
  rawset(old, "raw", { i })
  table.insert(list, 1, { i })
  setmetatable(inherits, { __index = { i } })
  set({ i })
  set_open({ i })
  old.swapped = swap({ i })
end
for i = 1, 100 do
  store(i)
  collectgarbage("step")
  assert(old.field[1] == i and old[1][1] == i and old.raw[1] == i and old.swapped[1] == i)
  assert(inherits[1] == i and get()[1] == i and get_open()[1] == i)
end
collectgarbage()
local sum = 0
for key, i in pairs(keyed) do sum = sum + key[1] + list[i][1] + ballast[i][1] end
print(sum) --> 15150
