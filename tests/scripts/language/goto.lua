local odd = {}
for i = 1, 6 do
  if i % 2 == 0 then goto continue end
  local text = "#" .. i
  odd[#odd + 1] = text
  ::continue:: ;
end
print(table.concat(odd, " ")) --> #1 #3 #5

for a = 1, 9 do
  for b = 1, 9 do
    if a * b == 42 then print(a, b) goto found end --> 6	7
  end
end
::found::

-- Two labels that jump to each other make a loop with two entries.
local function bounce(n, start_at_pong)
  local path = ""
  if start_at_pong then goto pong end
  ::ping::
  path, n = path .. "i", n - 1
  if n == 0 then goto finish end
  ::pong::
  path, n = path .. "o", n - 1
  if n > 0 then goto ping end
  ::finish::
  return path
end
print(bounce(5, false), bounce(5, true)) --> ioioi	oioio

do goto same; error("skipped"); ::same:: end
do goto same; error("skipped"); ::same:: print("labels are scoped to blocks") end --> labels are scoped to blocks
