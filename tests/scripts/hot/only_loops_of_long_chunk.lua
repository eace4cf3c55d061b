-- skip: stress
local filler = ("count = count + 1\n"):rep(1100)
local source = "local count, seen = 0, {}\n" .. filler .. [[
  for i = 1, 1500 do
    for j = 1, 2 do count = count + j end
    if i % 500 == 0 then seen[#seen + 1] = function() return i, count end end
  end
  ]] .. filler .. [[
  for _, get in ipairs(seen) do count = count + get() end
  while true do
    count = count + 0.5
    if count > 11000 then return count, select(2, seen[1]()), ... end
  end
]]
print(load(source)("extra")) --> 11000.5	11000.5	extra
