local function class(parent)
  local new = setmetatable({}, parent)
  new.__index = new
  return new
end

return {
  { "deep inheritance", function()
    local classes, objects, n = { class() }, {}, 0
    classes[1].area = function(self) return self.size * self:factor() end
    for i = 1, 12 do
      classes[i + 1] = class(classes[i])
      classes[i + 1].factor = load("return function(self) return " .. i .. " end")()
      objects[i] = setmetatable({ ["own" .. i] = i, size = i }, classes[i + 1])
    end
    for _ = 1, 50000 do for _, object in ipairs(objects) do n = n + object:area() end end
    return n
  end },
  { "a metatable per object", function()
    local Point, n = {}, 0
    function Point:sum() return self.x + self.y end
    for i = 1, 300000 do n = n + setmetatable({ x = i, y = 1 }, { __index = Point }):sum() end
    return n
  end },
  { "constructor that sets __index", function()
    local Account, n = { balance = 0 }, 0
    function Account:new(object)
      self.__index = self
      return setmetatable(object or {}, self)
    end
    function Account:deposit(amount) self.balance = self.balance + amount end
    local Savings = Account:new()
    for i = 1, 300000 do
      local account = Savings:new()
      account:deposit(i); account:deposit(1)
      n = n + account.balance
    end
    return n
  end },
  { "scopes as __index chains", function()
    local function walk(scope, depth)
      if depth == 0 then return scope.a + scope["v" .. 2] end
      local inner = setmetatable({}, { __index = scope })
      inner["v" .. depth] = depth
      return walk(inner, depth - 1) + inner.a
    end
    local n = 0
    for _ = 1, 20000 do n = n + walk({ a = 1 }, 6) end
    return n
  end },
  { "objects as closures", function()
    local function counter(value)
      local self = {}
      function self.add(n) value = value + n end
      function self.get() return value end
      function self.reset() value = 0 end
      return self
    end
    local n = 0
    for i = 1, 150000 do
      local object = counter(i)
      object.add(2)
      n = n + object.get()
    end
    return n
  end },
  { "map and fold", function()
    local function map(list, f)
      local result = {}
      for i, item in ipairs(list) do result[i] = f(item) end
      return result
    end
    local function fold(list, sum, f)
      for i = 1, #list do sum = f(sum, list[i]) end
      return sum
    end
    local n = 0
    for i = 1, 70000 do
      n = fold(map({ 1, 2, 3, 4, 5, 6 }, function(x) return x * i end), n, function(a, b) return a + b end)
    end
    return n
  end },
  { "closure iterator", function()
    local function range(last)
      local i = 0
      return function() i = i + 1; if i <= last then return i end end
    end
    local n = 0
    for _ = 1, 100000 do for i in range(20) do n = n + i end end
    return n
  end },
  { "continuations", function()
    local function fib(n, go)
      if n < 2 then return go(n) end
      return fib(n - 1, function(a) return fib(n - 2, function(b) return go(a + b) end) end)
    end
    return fib(26, function(n) return n end)
  end },
  { "varargs into a table", function()
    local function sum(...)
      local total = 0
      for _, value in ipairs { ... } do total = total + value end
      return total
    end
    local n = 0
    for i = 1, 250000 do n = n + sum(i, 2, 3, 4) end
    return n
  end },
  { "varargs by select", function()
    local function sum(...)
      if select("#", ...) == 0 then return 0 end
      return (...) + sum(select(2, ...))
    end
    local n = 0
    for i = 1, 100000 do n = n + sum(i, 2, 3, 4, 5, 6) end
    return n
  end },
  { "optional arguments", function()
    local handlers, n = {}, 0
    for i = 1, 8 do handlers[i] = load "local a, b, c = ...; return function(x, y, z) return x + (y or 1) + (z or 2) end"() end
    for i = 1, 2000000 do n = n + handlers[i % 8 + 1](i) end
    return n
  end },
  { "pcall", function()
    local function half(x) return x // 2 end
    local n = 0
    for i = 1, 700000 do n = n + select(2, pcall(half, i)) + select(2, xpcall(half, print, i)) end
    return n
  end },
  { "errors", function()
    local function check(x)
      if x % 2 == 0 then error { code = x } elseif x % 3 == 0 then error "bad value" end
      return x.field
    end
    local n = 0
    for i = 1, 200000 do if not pcall(check, i) then n = n + 1 end end
    return n
  end },
  { "tracebacks", function()
    local function fail(depth) if depth == 0 then error "deep" end return 1 + fail(depth - 1) end
    local n = 0
    for _ = 1, 3000 do if not xpcall(fail, debug.traceback, 8) then n = n + 1 end end
    return n
  end },
  { "to-be-closed", function()
    local n = 0
    local guard = setmetatable({}, { __close = function() n = n + 1 end })
    for _ = 1, 1200000 do local _ <close> = guard end
    return n
  end },
  { "proxy", function()
    local data = { a = 0, 1, 2, 3 }
    local proxy = setmetatable({}, {
      __index = function(_, key) return data[key] end,
      __newindex = function(_, key, value) data[key] = value end,
      __len = function() return #data end,
    })
    for _ = 1, 500000 do proxy.a = proxy.a + proxy[#proxy] end
    return data.a
  end },
  { "operators", function()
    local Vector = {}
    local function new(x, y) return setmetatable({ x = x, y = y }, Vector) end
    function Vector.__add(a, b) return new(a.x + b.x, a.y + b.y) end
    function Vector.__mul(k, v) return new(k * v.x, k * v.y) end
    function Vector.__lt(a, b) return a.x < b.x end
    function Vector.__concat(a, b) return a.x + b.y end
    local at, step, n = new(0, 0), new(1, 2), 0
    for _ = 1, 150000 do
      at = at + 0.5 * step
      if step < at then n = n + (at .. step) end
    end
    return n
  end },
  { "deep recursion", function()
    local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end
    local n = 0
    for _ = 1, 20 do n = n + depth(100000) end
    return n
  end },
  { "ackermann", function()
    local function ack(m, n)
      if m == 0 then return n + 1 elseif n == 0 then return ack(m - 1, 1) end
      return ack(m - 1, ack(m, n - 1))
    end
    return ack(3, 8)
  end },
  { "memoised by __index", function()
    local n = 0
    for _ = 1, 8000 do
      local fib = setmetatable({ 1, 1 }, { __index = function(t, i) t[i] = t[i - 1] + t[i - 2]; return t[i] end })
      n = n + fib[50]
    end
    return n
  end },
  { "recursive generator", function()
    local function permute(items, n)
      if n == 1 then return coroutine.yield(items) end
      for i = 1, n do
        items[n], items[i] = items[i], items[n]
        permute(items, n - 1)
        items[n], items[i] = items[i], items[n]
      end
    end
    local n = 0
    for items in coroutine.wrap(function() permute({ 1, 2, 3, 4, 5, 6, 7, 8, 9 }, 9) end) do n = n + items[1] end
    return n
  end },
}
