-- Heat flow in a plate by finite elements, in an engineer's style: sparse rows, conjugate gradients, float loops.
local STEPS = math.ceil(30 * tonumber((...) or 1))
local SIDE, TIME_STEP = 36, 0.5

local vector, sparse = {}, {}

function vector.filled(size, value)
  local result = {}
  for index = 1, size do result[index] = value end
  return result
end

function vector.dot(left, right)
  local sum = 0.0
  for index = 1, #left do sum = sum + left[index] * right[index] end
  return sum
end

function vector.combine(target, keep, source, weight)
  for index = 1, #target do target[index] = keep * target[index] + weight * source[index] end
end

function sparse.compress(rows)
  local matrix = { size = #rows, starts = { 1 }, columns = {}, values = {}, diagonal = {} }
  for row, entries in ipairs(rows) do
    local columns = {}
    for column in pairs(entries) do columns[#columns + 1] = column end
    table.sort(columns)
    for _, column in ipairs(columns) do
      table.insert(matrix.columns, column)
      table.insert(matrix.values, entries[column])
    end
    matrix.starts[row + 1], matrix.diagonal[row] = #matrix.values + 1, entries[row]
  end
  return matrix
end

function sparse.multiply(matrix, input, output)
  for row = 1, matrix.size do
    local sum = 0.0
    for entry = matrix.starts[row], matrix.starts[row + 1] - 1 do
      sum = sum + matrix.values[entry] * input[matrix.columns[entry]]
    end
    output[row] = sum
  end
  return output
end

function sparse.solve(matrix, loads, solution, tolerance)
  local residual = sparse.multiply(matrix, solution, {})
  vector.combine(residual, -1, loads, 1)
  local direction, scaled, image, previous = vector.filled(matrix.size, 0.0), {}, {}, 1.0
  for iteration = 1, matrix.size do
    for row = 1, matrix.size do scaled[row] = residual[row] / matrix.diagonal[row] end
    local current = vector.dot(residual, scaled)
    if math.sqrt(current) < tolerance then return iteration end
    vector.combine(direction, current / previous, scaled, 1)
    local length = current / vector.dot(direction, sparse.multiply(matrix, direction, image))
    vector.combine(solution, 1, direction, length)
    vector.combine(residual, 1, image, -length)
    previous = current
  end
  error("no convergence")
end

local nodes, triangles = {}, {}
for row = 1, SIDE do
  for column = 1, SIDE do
    nodes[#nodes + 1] = { x = column + row * row / 200, y = row * (1 + column / 100) }
    if row > 1 and column > 1 then
      local corner, conductivity = #nodes, (row % 9 < 2 or column % 12 == 0) and 12.0 or 1.5
      table.insert(triangles, { corner - SIDE - 1, corner - SIDE, corner, conductivity = conductivity })
      table.insert(triangles, { corner - SIDE - 1, corner, corner - 1, conductivity = conductivity })
    end
  end
end

local function assemble(temperature)
  local rows, capacity = {}, vector.filled(#nodes, 0.0)
  for node = 1, #nodes do rows[node] = {} end
  for _, triangle in ipairs(triangles) do
    local first, second, third = nodes[triangle[1]], nodes[triangle[2]], nodes[triangle[3]]
    local slopeX = { second.y - third.y, third.y - first.y, first.y - second.y }
    local slopeY = { third.x - second.x, first.x - third.x, second.x - first.x }
    local area = math.abs(slopeX[1] * slopeY[2] - slopeX[2] * slopeY[1]) / 2
    local factor = triangle.conductivity * (1 + temperature[triangle[1]] / 900) * TIME_STEP / (4 * area)
    for row = 1, 3 do
      local node = triangle[row]
      local entries = rows[node]
      for column = 1, 3 do
        local stiffness = factor * (slopeX[row] * slopeX[column] + slopeY[row] * slopeY[column])
        entries[triangle[column]] = (entries[triangle[column]] or 0) + stiffness
      end
      entries[node], capacity[node] = entries[node] + area / 3, capacity[node] + area / 3
    end
  end
  return sparse.compress(rows), capacity
end

local temperature, checksum = vector.filled(#nodes, 20.0), 0
for step = 1, STEPS do
  local matrix, capacity = assemble(temperature)
  local loads, torch = {}, step * 149 % #nodes + 1
  for node = 1, #nodes do loads[node] = capacity[node] * (0.98 * temperature[node] + 0.4) end
  loads[torch] = loads[torch] + 2500
  sparse.solve(matrix, loads, temperature, 1e-6)
  for node = 1, #nodes, 7 do checksum = (checksum * 31 + math.floor(temperature[node] * 10 + 0.5)) % 1000000007 end
end
print(string.format("heatflow %d", checksum))
