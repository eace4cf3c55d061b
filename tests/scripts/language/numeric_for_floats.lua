local function steps(first, last, step)
  local seen = {}
  for x = first, last, step do
    seen[#seen + 1] = x
    if #seen == 5 then break end
  end
  return "[" .. table.concat(seen, " ") .. "]"
end
print(steps(1.0, 3, 1), steps(1, 2, 0.5), steps(1, 3, 1.0)) --> [1.0 2.0 3.0]	[1.0 1.5 2.0]	[1.0 2.0 3.0]
print(steps(1, 0, -0.5), steps(1.5, 1, 1), steps(0.5, 1, -1)) --> [1.0 0.5 0.0]	[]	[]
print(steps(0, 1, math.huge), steps(0.0, math.huge, 1e308)) --> [0.0]	[0.0 1e+308 inf inf inf]

-- The step is added each time round, so rounding errors pile up.
print(steps(0, 0.3, 0.1)) --> [0.0 0.1 0.2]
