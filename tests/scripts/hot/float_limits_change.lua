local function turns(first, limit)
  local count, last = 0
  for i = first, limit, 2 do
    count, last = count + 1, i
    if count == 5 then break end
  end
  return count, last
end
local sum = 0
for i = 1, 1000 do sum = sum + turns(1, i % 2 == 0 and i % 9 / 2 or i % 9) end
print(sum) --> 1666
for _, limit in ipairs { math.huge, -math.huge, 0 / 0, -0.5, -2 ^ 63, 2 ^ 63 } do
  io.write(turns(-1, limit), turns(math.mininteger, limit), turns(math.maxinteger - 3, limit), " ")
end
print(pcall(turns, 1, {})) --> 552 000 000 150 010 552 false	float_limits_change.lua:3: bad 'for' limit (number expected, got table)
