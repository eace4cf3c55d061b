print(tonumber("10"), tonumber("10.0"), tonumber("1e1"), tonumber("0x10"), tonumber("0x1p-1"), tonumber(" \t-5\n"))
--> 10	10.0	10.0	16	0.5	-5
print(tonumber("+.5"), tonumber("5."), tonumber("-0x1"), tonumber("-0"), tonumber("-0.0")) --> 0.5	5.0	-1	0	-0.0
print(tonumber("9223372036854775807"), tonumber("9223372036854775808"), tonumber("-9223372036854775808"))
--> 9223372036854775807	9.2233720368548e+18	-9223372036854775808
for _, text in ipairs { "", " ", ".", "0x", "1e", "1e+", "1 2", "- 1", "++1", "1\0", "inf", "nan", "1f", "1_0" } do
  assert(tonumber(text) == nil, text)
end
print(tonumber("101", 2), tonumber("zz", 36), tonumber(" -FF ", 16), tonumber("8", 8), tonumber("1.0", 10))
--> 5	1295	-255	nil	nil
print(tonumber(nil), tonumber(true), tonumber({}), tonumber(2.5)) --> nil	nil	nil	2.5
