-- skip: stress
-- No input takes more than n log n comparisons, and equal items keep their order.
local N, LOG = 2048, 11
local shapes = {
  function(i) return i end,
  function(i) return -i end,
  function(i) return math.min(i, N - i) end,
  function(i) return i % 3 end,
  function(i) return i * 7919 % 2053 end,
}
for _, key in ipairs(shapes) do
  local t, count = {}, 0
  for i = 1, N do t[i] = i end
  table.sort(t, function(a, b)
    count = count + 1
    return key(a) < key(b)
  end)
  assert(count <= N * LOG)
  for i = 2, N do assert(key(t[i - 1]) < key(t[i]) or key(t[i - 1]) == key(t[i]) and t[i - 1] < t[i]) end
end

-- `<=` is no strict order, but programs get away with it.
local t = { 5, 4, 3, 2, 1 }
table.sort(t, function(a, b) return a <= b end)
print(table.concat(t)) --> 12345
