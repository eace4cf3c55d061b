local function list(t)
  local seen = {}
  for i, v in ipairs(t) do seen[#seen + 1] = i .. "=" .. tostring(v) end
  return "[" .. table.concat(seen, " ") .. "]"
end
print(list {}, list { 1, false, 3, nil, 5 }, list { [0] = 0, [1] = "a", [2] = "b", x = 1 })
--> []	[1=1 2=false 3=3]	[1=a 2=b]
print(list(setmetatable({ "own" }, { __index = function(_, i) if i <= 3 then return i * 10 end end })))
--> [1=own 2=20 3=30]

local growing = { 1 }
for i, v in ipairs(growing) do if i < 6 then growing[i + 1] = v * 2 end end
print(list(growing)) --> [1=1 2=2 3=4 4=8 5=16 6=32]

local step, state, first = ipairs(growing)
print(state == growing, first, step(growing, 2)) --> true	0	3	4
print(step == ipairs {}, step(growing, 6)) --> true	nil
