local meta = {}
local function show(v) return type(v) == "table" and "o" or v end
for _, event in ipairs { "band", "bor", "bxor", "shl", "shr", "bnot" } do
  meta["__" .. event] = function(a, b) return event .. "(" .. show(a) .. "," .. show(b) .. ")" end
end
local o = setmetatable({}, meta)
print(o & 1, o | 2, o ~ 3, o << 4, o >> 5, ~o)
--> band(o,1)	bor(o,2)	bxor(o,3)	shl(o,4)	shr(o,5)	bnot(o,o)
print(1 & o, 2 | o, 3 ~ o, 4 << o, 5 >> o) --> band(1,o)	bor(2,o)	bxor(3,o)	shl(4,o)	shr(5,o)
print(o << -1, o >> -1, o & 1.5, 1.5 | o, "x" ~ o) --> shl(o,-1)	shr(o,-1)	band(o,1.5)	bor(1.5,o)	bxor(x,o)
