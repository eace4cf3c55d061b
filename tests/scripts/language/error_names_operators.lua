local function why(source) print((select(2, pcall(load(source, "=t"))))) end
why("return missing + 1") --> t:1: attempt to perform arithmetic on a nil value (global 'missing')
why("local a = {}; return 2 * a") --> t:1: attempt to perform arithmetic on a table value (local 'a')
why("local a, b = 1, true; return a - b") --> t:1: attempt to perform arithmetic on a boolean value (local 'b')
why("local a, b; return a / b") --> t:1: attempt to perform arithmetic on a nil value (local 'a')
why("local t = {}; return t.count % 2") --> t:1: attempt to perform arithmetic on a nil value (field 'count')
why("local up = print; return (function() return -up end)()")
--> t:1: attempt to perform arithmetic on a function value (upvalue 'up')
why("return {} ^ 2") --> t:1: attempt to perform arithmetic on a table value
why("local a; return 'x' .. a") --> t:1: attempt to concatenate a nil value (local 'a')
why("local a, b = {}, 'b'; return a .. b .. 'c'") --> t:1: attempt to concatenate a table value (local 'a')
why("local t = {}; return 1 .. t.name .. 2") --> t:1: attempt to concatenate a nil value (field 'name')
why("local n = 5; return #n") --> t:1: attempt to get length of a number value (local 'n')
why("return #missing") --> t:1: attempt to get length of a nil value (global 'missing')
why("return 1 < '2'") --> t:1: attempt to compare number with string
why("return {} <= {}") --> t:1: attempt to compare two table values
why("local a; return a > 1") --> t:1: attempt to compare number with nil
why("local a; return a < 1") --> t:1: attempt to compare nil with number
why("return true >= false") --> t:1: attempt to compare two boolean values
why("return print < 1.5") --> t:1: attempt to compare function with number
