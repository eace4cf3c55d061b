print(("\a\b\f\n\r\t\v\\\"\'"):byte(1, -1)) --> 7	8	12	10	13	9	11	92	34	39
print("\65\066\0671", "\x41\x6a\x6B", #"\0\00\000", '"', "'") --> ABC1	Ajk	3	"	'
print(#"\u{7F}", #"\u{80}", #"\u{7FF}", #"\u{800}", #"\u{FFFF}", #"\u{10000}", #"\u{7FFFFFFF}")
--> 1	2	2	3	3	4	6
print(("\u{20AC}"):byte(1, -1)) --> 226	130	172

local function value(source) return assert(load("return " .. source))() end
print(value("'a\\z  \n\t  b'"), value("'a\\\nb'") == "a\nb", value("'a\\\r\nb'") == "a\nb") --> ab	true	true
print([[no \n escapes]], [==[holds ]] and ]=] too]==], [=[x]]=], #[[]])
--> no \n escapes	holds ]] and ]=] too	x]	0
print(value("[[\nskipped]]"), value("[[\n\nx]]") == "\nx", value("[[a\r\nb\n\rc\rd]]") == "a\nb\nc\nd")
--> skipped	true	true
print(value("--[==[ a\n]] ]==] 1"), value("--[ not long\n2"), value("3 --"), value("4 --[[x]] + 1")) --> 1	2	3	5
