local function why(source) print((select(2, pcall(load(source, "=t"))))) end
why("return missing.x") --> t:1: attempt to index a nil value (global 'missing')
why("local a; return a.x") --> t:1: attempt to index a nil value (local 'a')
why("local a = 1; a.x = 1") --> t:1: attempt to index a number value (local 'a')
why("local a = true; return a[1]") --> t:1: attempt to index a boolean value (local 'a')
why("local t = {}; return t.a.b") --> t:1: attempt to index a nil value (field 'a')
why("local t = { a = {} }; t.a.b.c = 1") --> t:1: attempt to index a nil value (field 'b')
why("local up; return (function() return up.x end)()") --> t:1: attempt to index a nil value (upvalue 'up')
why("local up; (function() up.x = 1 end)()") --> t:1: attempt to index a nil value (upvalue 'up')
why("local a; a:method()") --> t:1: attempt to index a nil value (local 'a')
why("local t, k = {}, 'key'; return t[k].x") --> t:1: attempt to index a nil value (field '?')
why("local t = {}; return t['with space'].x") --> t:1: attempt to index a nil value (field 'with space')
why("return (function() end)().x") --> t:1: attempt to index a nil value
why("do local gone = 1 end local here; return here.x") --> t:1: attempt to index a nil value (local 'here')
why("local t = {}; return (t.a or t.b).x") --> t:1: attempt to index a nil value
why("local t = {}; t[nil] = 1") --> t:1: table index is nil
why("local t = {}; t[0/0] = 1") --> t:1: table index is NaN
why("return { [nil] = 1 }") --> t:1: table index is nil
