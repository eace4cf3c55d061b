-- More live values than machine registers, rotated each time round, and first read on a path never taken before.
local function run(stop)
  local a, b, c, d, e, f, g, h, i, j, k, l = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
  local p, q, r, s = 0.5, 1.5, 2.5, 3.5
  local flag, text, other, nothing = true, "left", "right", nil
  for round = 1, 5000 do
    a, b, c, d, e, f, g, h, i, j, k, l = b, c, d, e, f, g, h, i, j, k, l, a + round
    p, q, r, s = q, r, s, p + 0.25
    flag, text, other = not flag, other, text
    if round == stop then
      return table.concat({ a, b, c, d, e, f, g, h, i, j, k, l }, " "), p, q, r, s, flag, text, other, nothing
    end
  end
  return a + l
end
print(run(0)) --> 2083769
print(select(2, run(4001))) --> 251.5	252.5	253.5	250.75	false	right	left	nil
print((run(4999))) --> 1039176 1039593 1040010 1040427 1040844 1041250 1041668 1042086 1042504 1042922 1043340 1043758
