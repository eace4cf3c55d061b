local source = table.concat({
  "local level = ...",
  "local function inner() error('blame', level) end",
  "local function outer() inner() end",
  "outer()",
}, "\n")
local chunk = load(source, "=t")
print(pcall(chunk, 0)) --> false	blame
print(pcall(chunk, nil)) --> false	t:2: blame
print(pcall(chunk, 2)) --> false	t:3: blame
print(pcall(chunk, 3)) --> false	t:4: blame

-- Level 4 is pcall, which has no line; level 100 does not exist.
print(pcall(chunk, 4)) --> false	blame
print(pcall(chunk, 100)) --> false	blame

-- A tail call leaves no level behind, and a metamethod's caller is the operation.
print(pcall(load(source:gsub("inner%(%) end", "return inner() end"), "=t"), 2)) --> false	t:4: blame
print(pcall(load("local t = ...\n\nreturn t.x", "=t"), setmetatable({}, { __index = function() error("x", 2) end })))
--> false	t:3: x
