local function why(source, ...) print((select(2, pcall(load(source, "=t"), ...)))) end
why("return 1.5 | 1") --> t:1: number has no integer representation
why("local a = ... return a & 1", 0.5) --> t:1: number (local 'a') has no integer representation
why("local a, b = ... return a ~ b", 1, 2 ^ 63) --> t:1: number (local 'b') has no integer representation
why("local a = ... return ~a", math.huge) --> t:1: number (local 'a') has no integer representation
why("local a = ... return 1 << a", 0 / 0) --> t:1: number (local 'a') has no integer representation
why("local a = ... return a >> 1", {}) --> t:1: attempt to perform bitwise operation on a table value (local 'a')
why("local a = ... return a | 1", true) --> t:1: attempt to perform bitwise operation on a boolean value (local 'a')
why("return missing & 1") --> t:1: attempt to perform bitwise operation on a nil value (global 'missing')
why("local a, b = ... return a & b", 1.5, nil) --> t:1: attempt to perform bitwise operation on a nil value (local 'b')
why("local a = ... return a | 1", "3") --> t:1: attempt to perform bitwise operation on a string value (local 'a')
