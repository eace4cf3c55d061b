local function why(source) print((select(2, pcall(load(source, "=t"))))) end
why("math.floor({})") --> t:1: bad argument #1 to 'floor' (number expected, got table)
why("math.floor()") --> t:1: bad argument #1 to 'floor' (number expected, got no value)
why("string.rep('x', 1.5)") --> t:1: bad argument #2 to 'rep' (number has no integer representation)
why("('x'):rep({})") --> t:1: bad argument #1 to 'rep' (number expected, got table)
why("local alias = string.rep; alias()") --> t:1: bad argument #1 to 'alias' (string expected, got no value)
why("local t = { rep = string.rep }; t:rep(1)") --> t:1: calling 'rep' on bad self (string expected, got table)
why("ipairs()") --> t:1: bad argument #1 to 'ipairs' (value expected)
why("for _ in pairs(nil) do end") --> t:1: bad argument #1 to 'for iterator' (table expected, got nil)
why("tostring()") --> t:1: bad argument #1 to 'tostring' (value expected)
why("table.insert({}, 5, 'x')") --> t:1: bad argument #2 to 'insert' (position out of bounds)
why("table.insert({}, 1, 2, 3)") --> t:1: wrong number of arguments to 'insert'
why("table.concat({ 1, {} })") --> t:1: invalid value (table) at index 2 in table for 'concat'
why("coroutine.create(1)") --> t:1: bad argument #1 to 'create' (function expected, got number)
