local function numbers(count)
  local items = {}
  for i = 1, count do items[i] = i * 7919 % 1009 end
  return items
end

return {
  { "many warm functions", function()
    local n = 0
    for i = 1, 1500 do
      local rule = load(("local row = ...; if row.kind == 'k%d' then return 0 end return row.x * %d + #row.kind"):format(i, i))
      local row = { kind = "k", x = 2 }
      for _ = 1, 600 do n = n + rule(row) end
    end
    return n
  end },
  { "a fresh environment each time", function()
    local chunk, n = string.dump(load "total = 0; for i = 1, 300 do total = total + math.abs(i - limit) end"), 0
    for i = 1, 3000 do
      local environment = setmetatable({ limit = i }, { __index = _G })
      load(chunk, "rule", "b", environment)()
      n = n + environment.total
    end
    return n
  end },
  { "types that change in phases", function()
    local function same(a, b) return a == b or type(a) == type(b) and a ~= nil end
    local values, n = { 1, 2.5, "x", {}, true, print, ("long"):rep(20), coroutine.create(print) }, 0
    for _, a in ipairs(values) do
      for _, b in ipairs(values) do
        for _ = 1, 12000 do if same(a, b) then n = n + 1 end end
      end
    end
    return n
  end },
  { "compare anything", function()
    local values, n = { 1, 1.0, "x", {}, false, print, ("long"):rep(20), io.stdout, 2 ^ 63, math.maxinteger }, 0
    for _ = 1, 20000 do
      for _, a in ipairs(values) do
        for j = 1, 10 do if a == values[j] then n = n + 1 end end
      end
    end
    return n
  end },
  { "long argument lists", function()
    local function pass(...) return ... end
    local items, n = numbers(60), 0
    for _ = 1, 60000 do n = n + #{ pass(table.unpack(items)) } + math.max(pass(table.unpack(items, 1, 20))) end
    return n
  end },
  { "holes in constructors", function()
    local n = 0
    for i = 1, 500000 do
      local row = { i, nil, i % 2 == 0 and i or nil }
      n = n + row[1] + (row[3] or 0)
    end
    return n
  end },
  { "computed keys in constructors", function()
    local A, B, n = "a", "b", 0
    for i = 1, 300000 do
      local row = { [A] = i, [B] = 2, [0] = 3, [1] = 4 }
      n = n + row.a + row[B] + row[0]
    end
    return n
  end },
  { "small sets", function()
    local names, n = { "red", "green", "blue", "cyan", "pink", "grey" }, 0
    for i = 1, 100000 do
      local set = {}
      for j = 1, i % 6 + 1 do set[names[j]] = true end
      for _ in pairs(set) do n = n + 1 end
      if next(set) ~= nil and set.blue then n = n + 1 end
    end
    return n
  end },
  { "insert at the front", function()
    local n = 0
    for _ = 1, 8000 do
      local path = {}
      for i = 1, 20 do table.insert(path, 1, i) end
      n = n + table.remove(path, 5) + #path
    end
    return n
  end },
  { "linked list", function()
    local n = 0
    for _ = 1, 40 do
      local head
      for i = 1, 10000 do head = { value = i, next = head } end
      while head do n, head.next, head = n + head.value, nil, head.next end
    end
    return n
  end },
  { "finalizers", function()
    local class = { __gc = function() end }
    for _ = 1, 300000 do setmetatable({}, class) end
    return true
  end },
  { "class with a counter of new keys", function()
    local Registry, n = {}, 0
    Registry.__index = Registry
    function Registry:size() return self.count end
    local object = setmetatable({ count = 1 }, Registry)
    for i = 1, 300000 do
      Registry.current = object
      n = n + object:size() + object:size()
      Registry.current = nil
    end
    return n
  end },
  { "__index function with a fallback", function()
    local methods, n = { get = function(self) return self.value end }, 0
    local object = setmetatable({ value = 1 }, { __index = function(self, key)
      local getter = rawget(methods, "get_" .. key)
      return getter and getter(self) or methods[key]
    end })
    for _ = 1, 400000 do n = n + object:get() end
    return n
  end },
  { "defaults through __index by key", function()
    local defaults, names, n = { a = 1, b = 2, c = 3, 10, 20 }, { "a", "b", "c", 1, 2 }, 0
    local settings = setmetatable({ a = 5 }, { __index = setmetatable({ b = 6 }, { __index = defaults }) })
    for _ = 1, 250000 do for i = 1, 5 do n = n + settings[names[i]] end end
    return n
  end },
  { "__tostring and __eq", function()
    local class = { __tostring = function(p) return "p" .. p.x end, __eq = function(a, b) return a.x == b.x end }
    local origin, n = setmetatable({ x = 0 }, class), 0
    for i = 1, 150000 do
      local point = setmetatable({ x = i % 9 }, class)
      n = n + #tostring(point) + (point == origin and 1 or 0)
    end
    return n
  end },
  { "short coroutines", function()
    local n = 0
    for i = 1, 80000 do
      local routine = coroutine.create(function(a) return a + coroutine.yield(a) end)
      coroutine.resume(routine, i)
      n = n + select(2, coroutine.resume(routine, 1))
    end
    return n
  end },
  { "write and read a file", function()
    local file, n = io.tmpfile(), 0
    for i = 1, 150000 do file:write(i, " ", i / 4, " text\n") end
    file:seek "set"
    for line in file:lines() do n = n + #line end
    return n
  end },
  { "utf8", function()
    local text, n = ("naïve café 日本語 "):rep(20), 0
    for _ = 1, 1000 do
      for _, code in utf8.codes(text) do n = n + #utf8.char(code) end
      for char in text:gmatch(utf8.charpattern) do n = n + #char end
    end
    return n
  end },
  { "sort strings", function()
    local n = 0
    for round = 1, 8 do
      local names = {}
      for i = 1, 10000 do names[i] = "customer-" .. (i * 7919 + round) % 10007 end
      table.sort(names)
      n = n + #names[round]
    end
    return n
  end },
  { "big numbers as digit lists", function()
    local digits = { 1 }
    for factor = 2, 1800 do
      local carry = 0
      for i = 1, #digits do
        local product = digits[i] * factor + carry
        digits[i], carry = product % 1e7, math.floor(product / 1e7)
      end
      if carry > 0 then digits[#digits + 1] = carry end
    end
    return #digits
  end },
  { "signed division", function()
    local n = 0
    for i = 1, 1500000 do n = n + i // (i % 7 - 3 | 1) + i % -5 end
    return n
  end },
}
