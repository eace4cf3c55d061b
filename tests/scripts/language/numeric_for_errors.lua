local function why(source) print((select(2, pcall(load(source, "=t"))))) end
why("for i = 1, 10, 0 do end") --> t:1: 'for' step is zero
why("for i = 1.0, 0, 0.0 do end") --> t:1: 'for' step is zero
why("for i = nil, 10 do end") --> t:1: bad 'for' initial value (number expected, got nil)
why("for i = 1, {} do end") --> t:1: bad 'for' limit (number expected, got table)
why("for i = 1, 10, false do end") --> t:1: bad 'for' step (number expected, got boolean)
why("for i = 1, 'ten' do end") --> t:1: bad 'for' limit (number expected, got string)
