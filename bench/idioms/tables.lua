local function shuffled(count)
  local items, seed = {}, 7
  for i = 1, count do seed = seed * 16807 % 2147483647; items[i] = seed % 1000000 end
  return items
end

return {
  { "queue by table.remove", function()
    local queue, n = {}, 0
    for i = 1, 100 do queue[i] = i end
    for i = 1, 80000 do table.insert(queue, i); n = n + table.remove(queue, 1) end
    return n
  end },
  { "queue by two indices", function()
    local queue, first, last, n = {}, 1, 0, 0
    for i = 1, 1200000 do
      last = last + 1; queue[last] = i
      if last - first > 50 then n = n + queue[first]; queue[first] = nil; first = first + 1 end
    end
    return n
  end },
  { "stack", function()
    local stack, n = {}, 0
    for i = 1, 1000000 do
      stack[#stack + 1] = i; stack[#stack + 1] = i
      n = n + stack[#stack]; stack[#stack] = nil
      if #stack > 40 then while #stack > 0 do table.remove(stack) end end
    end
    return n
  end },
  { "insert in order", function()
    local list = {}
    for _, item in ipairs(shuffled(2500)) do
      local at = 1
      while list[at] and list[at] < item do at = at + 1 end
      table.insert(list, at, item)
    end
    return list[100]
  end },
  { "sort with a comparator", function()
    local items = shuffled(50000)
    table.sort(items, function(a, b) return a > b end)
    return items[9]
  end },
  { "sort short lists of records", function()
    local items, n = shuffled(8), 0
    for i = 1, 25000 do
      local rows = {}
      for j, item in ipairs(items) do rows[j] = { key = (item + i) % 10, name = "n" .. j } end
      table.sort(rows, function(a, b) return a.key < b.key or a.key == b.key and a.name < b.name end)
      n = n + rows[1].key
    end
    return n
  end },
  { "arrays from zero", function()
    local n = 0
    for _ = 1, 20000 do
      local row = {}
      for i = 0, 15 do row[i] = i end
      for _ = 1, 10 do for i = 0, 15 do n = n + row[i] end end
    end
    return n
  end },
  { "fill backwards", function()
    local n = 0
    for _ = 1, 150 do
      local items = {}
      for i = 10000, 1, -1 do items[i] = i end
      n = n + #items
    end
    return n
  end },
  { "sparse set", function()
    local set, n = {}, 0
    for _ = 1, 20 do
      for _, item in ipairs(shuffled(20000)) do
        if set[item] then set[item], n = nil, n + 1 else set[item] = true end
      end
    end
    return n
  end },
  { "negative indices", function()
    local grid, n = {}, 0
    for x = -50, 50 do grid[x] = {}; for y = -50, 50 do grid[x][y] = x * y end end
    for _ = 1, 150 do
      for x = -49, 49 do for y = -49, 49 do n = n + grid[x - 1][y] - grid[x][y + 1] end end
    end
    return n
  end },
  { "float indices", function()
    local items, n = shuffled(1000), 0
    for _ = 1, 2000 do for i = 2, 2000, 2 do n = n + items[i / 2] end end
    return n
  end },
  { "tables as keys", function()
    local nodes, n = {}, 0
    for i = 1, 300 do nodes[i] = { id = i } end
    for _ = 1, 2000 do
      local seen = {}
      for i = 1, 300 do
        local node = nodes[i * i % 300 + 1]
        if not seen[node] then seen[node], n = true, n + node.id end
      end
    end
    return n
  end },
  { "count by string", function()
    local names, counts = {}, {}
    for i = 1, 1000 do names[i] = "name" .. i * i % 317 end
    for _ = 1, 2000 do for _, name in ipairs(names) do counts[name] = (counts[name] or 0) + 1 end end
    return counts.name1
  end },
  { "copy records", function()
    local function copy(value)
      if type(value) ~= "table" then return value end
      local result = {}
      for key, item in pairs(value) do result[key] = copy(item) end
      return result
    end
    local state = { name = "x", at = { x = 1, y = 2 }, tags = { "a", "b", "c" }, stats = { hp = 1, mp = 2, xp = 3, age = 4, luck = 5 } }
    for _ = 1, 35000 do state = copy(state); state.stats.xp = state.stats.xp + state.at.x end
    return state.stats.xp
  end },
  { "next by hand", function()
    local set, n = {}, 0
    for i = 1, 50 do set["k" .. i] = i end
    for _ = 1, 25000 do
      local key, value = next(set)
      while key do n = n + value; key, value = next(set, key) end
    end
    return n
  end },
  { "clear and refill", function()
    local set, n = {}, 0
    for round = 1, 20000 do
      for i = 1, 30 do set[(round + i) * 13 % 1009] = i end
      for key, value in pairs(set) do set[key], n = nil, n + value end
    end
    return n
  end },
  { "fields that come and go", function()
    local n = 0
    for i = 1, 250000 do
      local node = { kind = "n" }
      if i % 2 == 0 then node.a = i end
      if i % 3 == 0 then node.b = i end
      if i % 5 == 0 then node.c = i end
      if i % 7 == 0 then node.d = i end
      node.line, node.column, node.a = i, 1, nil
      n = n + (node.b or 0) + node.line
    end
    return n
  end },
  { "raw access", function()
    local items, n = setmetatable({ 1, 2, 3, x = 4 }, {}), 0
    for i = 1, 500000 do
      rawset(items, "x", i)
      n = n + rawget(items, "x") + rawlen(items) + (rawequal(items, n) and 1 or 0)
    end
    return n
  end },
  { "unpack and pack", function()
    local point, n = { 1, 2, 3 }, 0
    for _ = 1, 400000 do
      local x, y, z = table.unpack(point)
      n = n + x + y + z + table.pack(x, y).n
    end
    return n
  end },
  { "weak cache", function()
    local cache, n = setmetatable({}, { __mode = "k" }), 0
    for i = 1, 200000 do
      local key = {}
      cache[key] = { i }
      n = n + cache[key][1]
    end
    return n
  end },
  { "matrix product", function()
    local size, a, c = 170, {}, {}
    for i = 1, size do a[i] = {}; for j = 1, size do a[i][j] = (i - j) / size end end
    for i = 1, size do
      c[i] = {}
      for j = 1, size do
        c[i][j] = 0
        for k = 1, size do c[i][j] = c[i][j] + a[i][k] * a[k][j] end
      end
    end
    return c[5][7]
  end },
  { "sieve", function()
    local composite, n = {}, 0
    for i = 2, 1500000 do
      if not composite[i] then
        n = n + 1
        for j = i * i, 1500000, i do composite[j] = true end
      end
    end
    return n
  end },
}
