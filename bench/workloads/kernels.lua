-- Classic loops, one after another in the main chunk: fannkuch, spectral norm, Mandelbrot, edit distance, queens.
local ROUNDS = math.ceil(tonumber((...) or 1))
local checksum = 0

for _ = 1, ROUNDS do
  local SIZE = 9
  local order, counters, most, level = {}, {}, 0, SIZE + 1
  for i = 1, SIZE do order[i] = i end
  local stack = {}
  repeat
    while level > 1 do counters[level - 1], level = level - 1, level - 1 end
    for i = 1, SIZE do stack[i] = order[i] end
    local flips = 0
    while stack[1] ~= 1 do
      local low, high = 1, stack[1]
      while low < high do stack[low], stack[high], low, high = stack[high], stack[low], low + 1, high - 1 end
      flips = flips + 1
    end
    if flips > most then most = flips end
    repeat
      level = level + 1
      if level > SIZE then break end
      local first = order[1]
      for i = 1, level - 1 do order[i] = order[i + 1] end
      order[level], counters[level] = first, counters[level] - 1
    until counters[level] > 0
  until level > SIZE

  local function entry(i, j) return 1 / ((i + j - 2) * (i + j - 1) / 2 + i) end
  local u, v, WIDTH = {}, {}, 400
  for i = 1, WIDTH do u[i] = 1 end
  for _ = 1, 10 do
    for i = 1, WIDTH do
      local sum = 0
      for j = 1, WIDTH do sum = sum + entry(i, j) * u[j] end
      v[i] = sum
    end
    for i = 1, WIDTH do
      local sum = 0
      for j = 1, WIDTH do sum = sum + entry(j, i) * v[j] end
      u[i] = sum
    end
  end

  local inside = 0
  for row = 0, 399 do
    for column = 0, 399 do
      local cr, ci, zr, zi, turns = column / 200 - 1.5, row / 200 - 1, 0, 0, 0
      while turns < 80 and zr * zr + zi * zi <= 4 do
        zr, zi, turns = zr * zr - zi * zi + cr, 2 * zr * zi + ci, turns + 1
      end
      if turns == 80 then inside = inside + 1 end
    end
  end

  local from, to, costs = ("kitten on a mat "):rep(70), ("sitting cat, flat "):rep(60), {}
  for i = 0, #from do costs[i] = { [0] = i } end
  for j = 0, #to do costs[0][j] = j end
  for i = 1, #from do
    for j = 1, #to do
      local change = from:byte(i) == to:byte(j) and 0 or 1
      costs[i][j] = math.min(costs[i - 1][j] + 1, costs[i][j - 1] + 1, costs[i - 1][j - 1] + change)
    end
  end

  local columns, rising, falling = {}, {}, {}
  local function place(row)
    if row > 10 then return 1 end
    local found = 0
    for column = 1, 10 do
      if not (columns[column] or rising[row + column] or falling[row - column]) then
        columns[column], rising[row + column], falling[row - column] = true, true, true
        found = found + place(row + 1)
        columns[column], rising[row + column], falling[row - column] = nil, nil, nil
      end
    end
    return found
  end
  checksum = checksum + most + math.floor(u[1]) + inside + costs[#from][#to] + place(1)
end

print(string.format("kernels %d", checksum))
