-- Clearing a large weak table takes many steps, but no way of reading it may find an object that another has lost.
-- varies
local size = 1500
local by_number, by_name = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "v" })
local notes = setmetatable({}, { __mode = "k" })
local names, kept = {}, {}
for i = 1, size do names[i] = "name" .. i end

local function fill()
  local all = {}
  for i = 1, size do
    local object = kept[i] or { id = i }
    all[i], by_number[i], by_name[names[i]], notes[object] = object, object, object, { i }
    if i % 100 == 0 then kept[i] = object end
  end
  by_name.first = all[1]
end

local function check(i)
  local object = by_number[i]
  assert(object == by_name[names[i]] and object == rawget(by_number, i))
  assert(object == nil or notes[object][1] == i)
  assert(i % 100 ~= 0 or object == kept[i])
  return object ~= nil
end

for round = 1, 3 do
  fill()
  repeat
    collectgarbage("step")
    local left = 0
    for i = 1, size, 33 do left = left + (check(i) and 1 or 0) end
    local first = by_name.first
    assert(first == by_number[1])
    first = nil
    by_name["round" .. round] = kept
  until left <= 1
  local count = 0
  for object, note in pairs(notes) do
    assert(by_number[note[1]] == object)
    count = count + 1
  end
  assert(count >= size // 100 and by_name["round" .. round] == kept)
  local border = #by_number
  assert((border == 0 or by_number[border]) and not by_number[border + 1])
end
print("ok") --> ok
