-- Builds values by a recipe, in which any bytes mean something, and compares them with their copies.
local isolate, task = require "neap.isolate", require "neap.task"
local recipe, at = ..., 0
local values, count = { {} }, 1

local function byte()
  at = at + 1
  return recipe:byte(at) or 0
end

local function any() return values[count - byte() % count] end

local function any_table()
  local value = any()
  return type(value) == "table" and value ~= _G and value ~= string and value ~= task and value or values[1]
end

local function put(target, key, value)
  if key ~= nil and key == key then rawset(target, key, value) end
end

local channel = isolate.channel()
local by_name = { _G, string, task, print, string.rep, task.sleep, channel }
local scalars = { true, false, 0.5, -0.0, 0 / 0, 1 / 0, math.mininteger, 2 ^ 53, "__index", "__mode", "__gc", "__name" }
local strangers = { coroutine.create(print), task.channel(), coroutine.wrap(print), task.current() }
local stays, is_stranger = {}, {}
for _, value in ipairs(by_name) do stays[value] = true end
for _, value in ipairs(strangers) do is_stranger[value] = true end

local steps = {
  function() return byte() - 8 end,
  function() return scalars[byte() % #scalars + 1] end,
  function() return by_name[byte() % #by_name + 1] end,
  function() return byte() == 0 and strangers[byte() % #strangers + 1] or {} end,
  function() return string.char(byte()):rep(byte()) end,
  function() return string.char(byte()):rep(byte() * byte() * 5):sub(byte()) end,
  function() return { any(), any(), any() } end,
  function() return { x = any(), y = any(), any() } end,
  function() put(any_table(), any(), any()) end,
  function() put(any_table(), any(), nil) end,
  function() any_table()["field" .. byte()] = nil end,
  function() put(any_table(), "field" .. byte(), any()) end,
  function()
    local target, first, step, value = any_table(), byte() - 8, byte() % 5 - 2, any()
    for index = 0, byte() * (byte() % 8) do put(target, first + index * step, value) end
  end,
  function()
    local target, prefix = any_table(), byte() % 2 == 0 and "field"
    for index = 1, byte() * (byte() % 3) do put(target, prefix and prefix .. index or index, { target }) end
  end,
  function()
    local metatable = {}
    put(metatable, "__index", any_table())
    debug.setmetatable(any_table(), byte() % 2 == 0 and metatable or any_table())
  end,
  function()
    local first, second = any(), any()
    return { function() return first, second end, function(new) second = new return math.abs(1) end }
  end,
  function()
    local held = any()
    local function own() return own, held end
    return own
  end,
}

-- With these, what a table holds would depend on the collector.
local function has_collector_fields()
  for index = 1, count do
    local value = values[index]
    if type(value) == "table" and (rawget(value, "__mode") or rawget(value, "__gc")) then return true end
  end
end

while at < #recipe do
  local is_done, value = pcall(steps[byte() % #steps + 1])
  if is_done and value ~= nil then
    count = count + 1
    values[count] = value
  end
end

local copies, originals, waiting, has_stranger

local function pair(original, copy)
  local kind = type(original)
  has_stranger = has_stranger or is_stranger[original]
  assert(kind == type(copy))
  if kind == "number" then
    assert(math.type(original) == math.type(copy) and string.pack("n", original) == string.pack("n", copy))
  end
  if kind ~= "table" and kind ~= "function" and kind ~= "userdata" or stays[original] or is_stranger[original] then
    assert(rawequal(original, copy) or original ~= original)
  elseif copies[original] == nil and originals[copy] == nil then
    copies[original], originals[copy], waiting[#waiting + 1] = copy, original, original
  else
    assert(rawequal(copies[original], copy), "sharing differs")
  end
end

-- Positive integers have no promised place among the other keys.
local function next_in_order(own, other, key, visit)
  local value
  repeat
    key, value = next(own, key)
    local is_index = math.type(key) == "integer" and key > 0
    if is_index then visit(value, rawget(other, key)) end
  until not is_index
  return key, value
end

local function expect_both(_, value) assert(value ~= nil, "the copy has more keys") end

local function compare_tables(original, copy)
  local key, value, copied_key, copied_value
  repeat
    key, value = next_in_order(original, copy, key, pair)
    copied_key, copied_value = next_in_order(copy, original, copied_key, expect_both)
    pair(key, copied_key)
    pair(value, copied_value)
  until key == nil
  assert(rawlen(original) == rawlen(copy), "borders differ")
  pair(debug.getmetatable(original), debug.getmetatable(copy))
end

local function compare_functions(original, copy)
  for index = 1, debug.getinfo(original, "u").nups do
    local name, value = debug.getupvalue(original, index)
    pair(value, select(2, debug.getupvalue(copy, index)))
    local own, copied = debug.upvalueid(original, index), debug.upvalueid(copy, index)
    assert(name == "_ENV" or (copies[own] or copied) == copied and (originals[copied] or own) == own, "upvalues differ")
    copies[own], originals[copied] = copied, own
  end
end

local function compare(original, copy)
  copies, originals, waiting = {}, {}, {}
  pair(original, copy)
  for _, object in ipairs(waiting) do
    (type(object) == "table" and compare_tables or compare_functions)(object, copies[object])
  end
end

local function check(send)
  local is_done, copy = pcall(send)
  if has_collector_fields() or not is_done and tostring(copy):find "memory" then return end
  compare(values, is_done and copy or values)
  assert(is_done == not has_stranger and (is_done or copy:find "cannot copy"), copy)
end

check(function()
  local line = isolate.channel(1)
  line:send(values)
  return (line:recv())
end)
check(function() return isolate.spawn("return ...", nil, values):join() end)
