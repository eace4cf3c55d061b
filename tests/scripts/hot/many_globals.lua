-- With this many, the globals are a dictionary, and a site remembers which entry held its name.
for i = 1, 200 do _G["filler" .. i] = i end
total, step = 0, 1

local function run(turns)
  for _ = 1, turns do total = total + (step or 1000) end
  return total
end

print(run(50)) --> 50
step = nil
print(run(2)) --> 2050
step = 2.5
print(run(2)) --> 2055.0

-- Growing after removals moves every entry.
for i = 1, 200 do _G["filler" .. i] = nil end
for i = 1, 300 do _G["other" .. i] = -i end
total, step = 0, 3
print(run(50), other1, other300) --> 150	-1	-300

local function environment(first, size)
  local names = {}
  for i = first, first + size do names[i % 2 == 0 and "n" .. i or i * 1000] = i end
  names.total, names.step = 0, size
  return names
end
for _, names in ipairs { environment(1, 400), environment(7, 300), environment(1, 3), { total = 5 } } do
  debug.upvaluejoin(run, 1, function() return names end, 1)
  io.write(run(20), " ")
end
print(total) --> 8000 6000 60 20005 150

local log, names = {}, environment(1, 400)
debug.upvaluejoin(run, 1, function() return names end, 1)
run(20)
names.total = nil
setmetatable(names, { __index = { total = 7 }, __newindex = function(_, name, value) log[#log + 1] = name .. value end })
print(run(2), table.concat(log, " ")) --> 7	total407 total407
