local function label(a, b) return a .. ":" .. b end
local function probe(s, i) return (s:byte(i) or -1) + #s:sub(i, i + 1) end
local length, sum = 0, 0
for i = 1, 3000 do
  length = length + #label("item", i)
  sum = sum + probe("abcdefgh", i % 7 + 1)
end
print(length, sum) --> 25893	305998
print(label(1.0, -0.0), label("", math.mininteger), #label(("x"):rep(100), "y"), (pcall(label, "a", nil)))
--> 1.0:-0.0	:-9223372036854775808	102	false
print(label("a", setmetatable({}, { __concat = function(left) return "<" .. left .. ">" end }))) --> a<:>
print(probe("abc", 0), probe("abc", 3), probe("abc", 4), probe("abc", -1), probe("abc", -9), probe("", 1))
--> 0	100	-1	99	-1	-1
print(probe("\255", 1), probe("abc", 2.0), probe("abc", math.maxinteger), (pcall(probe, "abc", 1.5)))
--> 256	100	-1	false
