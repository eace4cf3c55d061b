local function why(source) print((select(2, load(source, "=t")))) end
why("x = = 1") --> t:1: unexpected symbol near '='
why("x") --> t:1: syntax error near <eof>
why("f() = 1") --> t:1: syntax error near '='
why("local 1") --> t:1: <name> expected near '1'
why("if x print(1) end") --> t:1: 'then' expected near 'print'
why("if x then\n\nprint(1)") --> t:3: 'end' expected (to close 'if' at line 1) near <eof>
why("x = {1, 2") --> t:1: '}' expected near <eof>
why("f(1,\n2") --> t:2: ')' expected (to close '(' at line 1) near <eof>
why("for i do end") --> t:1: '=' or 'in' expected near 'do'
why("for i = 1 do end") --> t:1: ',' expected near 'do'
why("return 1; x = 2") --> t:1: <eof> expected near 'x'
why("end") --> t:1: <eof> expected near 'end'
why("x:y = 1") --> t:1: function arguments expected near '='
why("function f(a,) end") --> t:1: <name> or '...' expected near ')'
why("function f() return ... end") --> t:1: cannot use '...' outside a vararg function near '...'
why("x = 'open") --> t:1: unfinished string near <eof>
why("x = 'open\n'") --> t:1: unfinished string near ''open'
why("x = [[open") --> t:1: unfinished long string (starting at line 1) near <eof>
why("--[[ open") --> t:1: unfinished long comment (starting at line 1) near <eof>
why("x = [=open") --> t:1: invalid long string delimiter near '[='
why("x = '\\q'") --> t:1: invalid escape sequence near ''\q'
why("x = '\\256'") --> t:1: decimal escape too large near ''\256''
why("x = '\\xZ0'") --> t:1: hexadecimal digit expected near ''\xZ'
why("x = '\\u{80000000}'") --> t:1: UTF-8 value too large near ''\u{80000000'
why("x = 1..2") --> t:1: malformed number near '1..2'
why("x = 0x") --> t:1: malformed number near '0x'
why("x = 3a") --> t:1: malformed number near '3a'
why("x = $") --> t:1: unexpected symbol near '$'
