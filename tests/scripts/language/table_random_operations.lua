-- A table under random stores and removals must agree with a plain list of the expected values.
local keys = {}
for i = 1, 40 do keys[i], keys[40 + i], keys[80 + i] = i, "key" .. i, i % 2 == 0 and {} or i * 1000 end
local t, model, seed, total = {}, {}, 7, 0
for i = 1, #keys do model[i] = false end

for step = 1, 3000 do
  seed = (seed * 1103515245 + 12345) % 2147483648
  local slot, filling = (seed >> 8) % #keys + 1, step // 500 % 2 == 0
  local value = ((seed >> 20) % 8 == 0) ~= filling and step
  assert(t[keys[slot]] == (model[slot] or nil))
  t[keys[slot]], model[slot] = value or nil, value
  local border = #t
  assert((border == 0 or t[border]) and not t[border + 1])
  if step % 100 == 0 then
    local difference = 0
    for _, v in pairs(t) do difference, total = difference + v, total + v end
    for _, v in ipairs(model) do difference = difference - (v or 0) end
    assert(difference == 0)
  end
end
print(total) --> 2406371
