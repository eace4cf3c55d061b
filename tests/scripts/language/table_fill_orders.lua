-- However a sequence is filled, it ends with the same length and contents.
local size = 257
local function check(position)
  local t = {}
  for i = 1, size do t[position(i)] = position(i) * 2 end
  local listed, visited = 0, 0
  for i, v in ipairs(t) do assert(v == i * 2) listed = i end
  for k, v in pairs(t) do assert(v == k * 2) visited = visited + 1 end
  return #t, listed, visited
end
print(check(function(i) return i end)) --> 257	257	257
print(check(function(i) return size + 1 - i end)) --> 257	257	257
print(check(function(i) return i * 100 % size + 1 end)) --> 257	257	257
print(check(function(i) return i <= 128 and i * 2 or (i - 128) * 2 - 1 end)) --> 257	257	257
print(check(function(i) return i % size + 1 end)) --> 257	257	257
