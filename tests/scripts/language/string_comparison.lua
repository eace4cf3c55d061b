local function order(a, b) return a < b and "less" or a <= b and "equal" or "greater" end
print(order("a", "b"), order("a", "a"), order("ab", "a"), order("", "a"), order("", ""))
--> less	equal	greater	less	equal
print(order("Z", "a"), order("10", "9"), order("\200", "z")) --> less	less	greater
print(order("a\0b", "a\0c"), order("a\0", "a"), order("a\0\0", "a\0"), order("\0", ""))
--> less	greater	greater	greater

-- Equal contents are one value, however long the strings are and however they were made.
for _, length in ipairs { 0, 1, 40, 41, 300 } do
  local whole, joined = ("x"):rep(length), ("x"):rep(length // 2) .. ("x"):rep(length - length // 2)
  print(whole == joined, rawequal(whole, joined), ({ [whole] = length })[joined], whole .. "a" == joined .. "b")
  --> true	true	0	false
  --> true	true	1	false
  --> true	true	40	false
  --> true	true	41	false
  --> true	true	300	false
end
