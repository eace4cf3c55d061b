local kept, sum = {}, 0
for i = 1, 5000 do
  local count = i
  local function bump() count = count + 1 return count end
  local function read() return count end
  bump()
  if i > 4000 and i % 500 == 0 then kept[#kept + 1] = { bump = bump, read = read } end
  count = count * 2
  sum = sum + read()
end
print(sum, kept[1].bump(), kept[1].read(), kept[2].read()) --> 25015000	9003	9003	10002
