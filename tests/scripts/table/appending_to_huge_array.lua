-- skip: stress
-- Past 4 MiB an array grows in strides, so these keys lie around and beyond its end.
local list, count = {}, 290000
for i = 1, count do list[i] = i end
list[count + 20000], list[count + 2] = "far", "near"
print(list[262144], list[262145], list[count + 1]) --> 262144	262145	nil
for i = count + 1, count + 19999 do list[i] = list[i] or i end
print(#list, list[count + 2], list[count + 20000]) --> 310000	near	far

local seen = 0
for key in pairs(list) do
  seen = seen + 1
  assert(key == seen)
end
print(seen) --> 310000
