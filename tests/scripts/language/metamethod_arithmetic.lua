-- Operands reach the handler in source order and unconverted, with a constant on either side.
local meta = {}
local function show(v) return type(v) == "table" and "o" or type(v) == "string" and "'" .. v .. "'" or v end
for _, event in ipairs { "add", "sub", "mul", "div", "mod", "pow", "idiv", "unm" } do
  meta["__" .. event] = function(a, b) return event .. "(" .. show(a) .. "," .. show(b) .. ")", "dropped" end
end
local o = setmetatable({}, meta)
print(o + 1, o - 1, o * 2, o / 2, o % 2, o ^ 2, o // 2)
--> add(o,1)	sub(o,1)	mul(o,2)	div(o,2)	mod(o,2)	pow(o,2)	idiv(o,2)
print(1 + o, 1 - o, 2 * o, 2 / o, 2 % o, 2 ^ o, 2 // o)
--> add(1,o)	sub(1,o)	mul(2,o)	div(2,o)	mod(2,o)	pow(2,o)	idiv(2,o)
print(o + -1, o - -1, o + 1.0, 2.5 * o, o - 0, o + "1", "x" * o, o + o, -o)
--> add(o,-1)	sub(o,-1)	add(o,1.0)	mul(2.5,o)	sub(o,0)	add(o,'1')	mul('x',o)	add(o,o)	unm(o,o)

local left = setmetatable({}, { __add = function() return "left" end })
local silent = setmetatable({}, { __add = function() end })
print(left + o, o + left, left - o, {} + left, silent + 1) --> left	add(o,o)	sub(o,o)	left	nil
print(setmetatable({}, { __add = rawequal }) + 1) --> false
