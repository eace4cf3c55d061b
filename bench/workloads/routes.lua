-- Shortest paths, a spanning tree and page rank on a sparse graph whose nodes are tables, used as keys.
local ROUNDS = math.ceil(5 * tonumber((...) or 1))

local seed = 99
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local nodes, edges = {}, {}
for id = 1, 6000 do nodes[id] = { id = id, costs = {} } end
for id, node in ipairs(nodes) do
  for step = 1, 4 do
    local other, cost = nodes[step == 1 and id % #nodes + 1 or random(#nodes)], random(100)
    node.costs[other], other.costs[node] = cost, cost
    edges[#edges + 1] = { node, other, cost = cost, serial = #edges }
  end
end

local function heap(is_before)
  local items, size = {}, 0
  local function push(item)
    size = size + 1
    local at = size
    while at > 1 and is_before(item, items[(at - at % 2) / 2]) do
      items[at], at = items[(at - at % 2) / 2], (at - at % 2) / 2
    end
    items[at] = item
  end
  local function pop()
    if size == 0 then return nil end
    local first, last, at = items[1], items[size], 1
    items[size], size = nil, size - 1
    while at * 2 <= size do
      local child = at * 2 < size and is_before(items[at * 2 + 1], items[at * 2]) and at * 2 + 1 or at * 2
      if not is_before(items[child], last) then break end
      items[at], at = items[child], child
    end
    if size > 0 then items[at] = last end
    return first
  end
  return push, pop
end

local function farthest(start)
  local push, pop = heap(function(a, b) return a.distance < b.distance end)
  local settled, most = {}, 0
  push { node = start, distance = 0 }
  for visit in pop do
    if not settled[visit.node] then
      settled[visit.node], most = true, visit.distance
      for other, cost in pairs(visit.node.costs) do
        if not settled[other] then push { node = other, distance = most + cost } end
      end
    end
  end
  return most
end

local function spanning_cost(bias)
  table.sort(edges, function(a, b)
    local left, right = (a.cost + bias) % 100, (b.cost + bias) % 100
    if left ~= right then return left < right end
    return a.serial < b.serial
  end)
  local parent, total = {}, 0
  local function root(node)
    if not parent[node] then return node end
    parent[node] = root(parent[node])
    return parent[node]
  end
  for _, edge in ipairs(edges) do
    local a, b = root(edge[1]), root(edge[2])
    if a ~= b then parent[a], total = b, total + edge.cost end
  end
  return total
end

local function top_rank()
  local ranks = setmetatable({}, { __index = function() return 1000 end })
  for _ = 1, 6 do
    local new = {}
    for _, node in ipairs(nodes) do
      for other in pairs(node.costs) do new[other] = (new[other] or 150) + math.floor(ranks[node] / 10) end
    end
    ranks = new
  end
  return ranks[nodes[1]]
end

local checksum = 0
for round = 1, ROUNDS do
  for _ = 1, 3 do checksum = checksum + farthest(nodes[random(#nodes)]) end
  checksum = (checksum * 31 + spanning_cost(round * 37) + top_rank()) % 1000000007
end
print(string.format("routes %d", checksum))
