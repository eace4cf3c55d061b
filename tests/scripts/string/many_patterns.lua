-- More patterns than are kept compiled, and one text read in two ways.
local total = 0
for round = 1, 2 do
  for i = 1, 300 do total = total + #("id" .. i .. "=" .. round):match("^id" .. i .. "=(%d)") end
end
print(total) --> 600
print(("b^a"):match("^a"), ("b^a"):gmatch("^a")()) --> nil	^a
