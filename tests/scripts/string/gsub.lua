print(("a b"):gsub("(%a) (%a)", "%2%%%1 [%0]")) --> b%a [a b]	1
print(("abc"):gsub("", "-")) --> -a-b-c-	4
print(("ab cd"):gsub("%a*", "x")) --> x x	2
print(("aaa"):gsub("^a", "b")) --> baa	1
print(("aaa"):gsub("()a", "%1", 2)) --> 12a	2
print(("a b c"):gsub("%a", { a = 1.5, b = false })) --> 1.5 b c	3
print(("ab cd"):gsub("%a+", function(word) return (word:gsub("%a+", string.upper)) end)) --> AB CD	2
print(pcall(string.gsub, "a", "a", "%2")) --> false	invalid capture index %2
print(pcall(string.gsub, "a", "a", "%")) --> false	invalid use of '%' in replacement string
print(pcall(string.gsub, "a", "a", { a = {} })) --> false	invalid replacement value (a table)
print(pcall(string.gsub, "a", "a")) --> false	bad argument #3 to 'string.gsub' (string/function/table expected, got no value)
