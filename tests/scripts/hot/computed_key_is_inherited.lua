local function get(scope, key) return scope[key] end
local outer = { a = 1, 10 }
local middle = setmetatable({ b = 2 }, { __index = outer })
local inner, keys, sum = setmetatable({ c = 3 }, { __index = middle }), { "a", "b", "c", "none", 1, 1.0 }, 0
for i = 1, 1800 do sum = sum + (get(inner, keys[i % 6 + 1]) or 100) end
print(sum) --> 37800
middle.a, outer[1] = 5, nil
print(get(inner, "a"), get(inner, 1), get(inner, nil), get("text", "len") == string.len) --> 5	nil	nil	true
setmetatable(outer, { __index = function(_, key) return key end })
print(get(inner, "none")) --> none
setmetatable(outer, { __index = inner })
print(pcall(get, inner, "none")) --> false	computed_key_is_inherited.lua:1: '__index' chain too long; possible loop
