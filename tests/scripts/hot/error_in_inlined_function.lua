local source = table.concat({
  "local function check(x, level) if x < 0 then error('negative', level) end return x end",
  "local function field(t) return t.value end",
  "local function middle(t, level) return check(field(t), level) + 1 end",
  "return function(t, level) return middle(t, level) * 2 end",
}, "\n")
local outer = load(source, "=t")()
local sum = 0
for i = 1, 4000 do sum = sum + outer({ value = i }, 1) end
print(sum) --> 16012000
print(pcall(outer, { value = -1 }, 1)) --> false	t:1: negative
print(pcall(outer, { value = -1 }, 2)) --> false	t:3: negative
print(pcall(outer, { value = -1 }, 3)) --> false	t:4: negative
print(pcall(outer, nil)) --> false	t:2: attempt to index a nil value (local 't')
print(pcall(outer, {})) --> false	t:1: attempt to compare nil with number
print(outer({ value = 1 })) --> 4
