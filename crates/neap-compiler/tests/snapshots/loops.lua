local n = 0
while n < 10 do
  if n == 5 then break end
  n = n + 1
end
repeat local m = n - 1 until m < 0
for i = 1, n do n = i end
for key, value in pairs(_G) do
  if key then goto continue end
  print(value)
  ::continue::
end
::again:: goto again
