-- A mistake raises only when the matcher gets to it.
for _, pattern in ipairs { "a[", "a%", "a%b(", "a%fx", "a)", "a%1", "(a" } do
  assert(string.match("b", pattern) == nil)
  print(select(2, pcall(string.match, "a", pattern)))
end
--> malformed pattern (missing ']')
--> malformed pattern (ends with '%')
--> malformed pattern (missing arguments to '%b')
--> missing '[' after '%f' in pattern
--> invalid pattern capture
--> invalid capture index %1
--> unfinished capture
print(("abc"):gsub("(b", "x")) --> axc	1
