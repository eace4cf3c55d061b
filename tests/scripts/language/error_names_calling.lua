local function why(source) print((select(2, pcall(load(source, "=t"))))) end
why("missing()") --> t:1: attempt to call a nil value (global 'missing')
why("return missing(1, 2)") --> t:1: attempt to call a nil value (global 'missing')
why("local f = 1; f()") --> t:1: attempt to call a number value (local 'f')
why("local t = {}; t.field()") --> t:1: attempt to call a nil value (field 'field')
why("local t = {}; t:method()") --> t:1: attempt to call a nil value (method 'method')
why("local t = {}; t()") --> t:1: attempt to call a table value (local 't')
why("local up; (function() up() end)()") --> t:1: attempt to call a nil value (upvalue 'up')
why("('text')()") --> t:1: attempt to call a string value (constant 'text')
why("('text'):missing()") --> t:1: attempt to call a nil value (method 'missing')
why("string.missing(math.abs(1))") --> t:1: attempt to call a nil value (field 'missing')
why("(function() end)()()") --> t:1: attempt to call a nil value
why("return setmetatable({}, { __add = 1 }) + 1") --> t:1: attempt to call a number value (metamethod 'add')
