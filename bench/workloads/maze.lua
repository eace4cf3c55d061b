-- A script in a beginner's style: globals, string keys for places, queues by table.remove, and cellular automata.
ROUNDS = math.ceil(14 * tonumber((...) or 1))
SIZE = 70
seed = 5
DIRECTIONS = { { dx = 1, dy = 0 }, { dx = -1, dy = 0 }, { dx = 0, dy = 1 }, { dx = 0, dy = -1 } }

function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n
end

function key(x, y) return x .. ":" .. y end

function neighbours(x, y)
  local count = 0
  for dy = -1, 1 do
    for dx = -1, 1 do
      if grid[y + dy] == nil or grid[y + dy][x + dx] ~= "." then count = count + 1 end
    end
  end
  return count
end

function carve()
  grid = {}
  for y = 1, SIZE do
    grid[y] = {}
    for x = 1, SIZE do grid[y][x] = random(100) < 42 and "#" or "." end
  end
  for _ = 1, 6 do
    local new = {}
    for y = 1, SIZE do
      table.insert(new, {})
      for x = 1, SIZE do table.insert(new[y], neighbours(x, y) >= 5 and "#" or ".") end
    end
    grid = new
  end
end

function flood(x, y)
  local queue, distances, farthest = { { x = x, y = y } }, { [key(x, y)] = 0 }, 0
  while #queue > 0 do
    local place = table.remove(queue, 1)
    local distance = distances[key(place.x, place.y)]
    farthest = math.max(farthest, distance)
    for _, direction in pairs(DIRECTIONS) do
      local nx, ny = place.x + direction.dx, place.y + direction.dy
      if grid[ny] and grid[ny][nx] == "." and not distances[key(nx, ny)] then
        distances[key(nx, ny)] = distance + 1
        table.insert(queue, { x = nx, y = ny })
      end
    end
  end
  return farthest
end

function draw()
  local picture = ""
  for y = 1, SIZE do
    for x = 1, SIZE do picture = picture .. grid[y][x] end
    picture = picture .. "\n"
  end
  return picture
end

checksum = 0
for _ = 1, ROUNDS do
  carve()
  for _ = 1, 8 do checksum = checksum + flood(random(SIZE) + 1, random(SIZE) + 1) end
  checksum = (checksum * 31 + select(2, draw():gsub("#", "#"))) % 1000000007
end
print(string.format("maze %d", checksum))
