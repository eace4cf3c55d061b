print(("  two words "):match("^%s*(.-)%s*$")) --> two words
print(("a/b/c.lua"):match("(.*)/(.*)%.")) --> a/b	c
print(("aaab"):match("a*ab"), ("aaab"):match("a-b"), ("ab"):match("a?ab"), ("aaa"):match("a+b")) --> aaab	aaab	ab	nil
print(("f(a(b)c)d)"):match("%b()"), ("'a'b'"):match("%b''"), ("(a"):match("%b()")) --> (a(b)c)	'a'	nil
print(("THE (quick) fox"):match("%f[%l]%a+%f[%A]"), ("end"):find("%f[%z]")) --> quick	4	3
print(("say 'it\"s' now"):match("(['\"])(.-)%1")) --> '	it"s
print(("xaab"):match("(a*)%1b"), ("aab"):match("()%1")) --> a	nil
print(("a]-^"):match("[]-]+"), ("a-"):match("[a-]+"), ("^$"):match("%^$?"), ("a\0b"):match("[^\0]+$")) --> ]-	a-	^$	b
for depth = 1, 70 do
  for _, filler in ipairs { "", "x", "()", "(x)y" } do
    local balanced = ("(" .. filler):rep(depth) .. (filler .. ")"):rep(depth)
    assert((balanced .. (")"):rep(40)):match("%b()") == balanced and not balanced:sub(1, -2):find("^%b()"))
  end
  assert(select(2, ("'" .. ("x"):rep(depth) .. ("'"):rep(40)):find("%b''")) == depth + 2)
end
