local function pick(n, ...) return select(n, ...) end
print(pick(1, "a", "b", "c")) --> a	b	c
print(pick(3, "a", "b", "c")) --> c
print(pick(-1, "a", "b", "c")) --> c
print(pick(-3, "a", "b", "c")) --> a	b	c
print(pick(2.0, "a", "b"), pick("2", "a", "b"), pick("#", "a", "b")) --> b	b	2
print(select("#", pick(4, "a", "b", "c")), select("#", pick(math.maxinteger, "a")), (pick(2, "a"))) --> 0	0	nil
print(pcall(load("select(0, 'a')", "=t"))) --> false	t:1: bad argument #1 to 'select' (index out of range)
print(pcall(load("select(-2, 'a')", "=t"))) --> false	t:1: bad argument #1 to 'select' (index out of range)
print(pcall(load("select(1.5, 'a')", "=t")))
--> false	t:1: bad argument #1 to 'select' (number has no integer representation)
