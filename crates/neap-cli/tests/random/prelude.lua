local tick = 0
local maxint, minint, nan = math.maxinteger, math.mininteger, 0 / 0
local floor, abs, unpack = math.floor, math.abs, table.unpack

local function show(value, depth)
  local kind = math.type(value) or type(value)
  if value ~= value then return "nan" end
  if kind == "float" then return ("%.17gf"):format(value) end
  if kind == "function" or kind == "thread" then return kind end
  if kind ~= "table" then return tostring(value) end
  if depth > 1 then return kind end
  local parts = {}
  for key, item in next, value do parts[#parts + 1] = show(key, 2) .. "=" .. show(item, depth + 1) end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

local function emit(...)
  local parts = table.pack(...)
  for index = 1, parts.n do parts[index] = show(parts[index], 0) end
  print(table.concat(parts, " "))
end

local Base = { x = 1, y = 2 }
function Base:sum() return self.x + self.y end
function Base:dot(other) return self.x * other.x + self.y * other.y end
function Base:split() return self.y, self.x end
function Base:move(by)
  self.x = self.x + by
  return self
end

local Point = { __index = Base }
local function point(x, y) return setmetatable({ x = x, y = y }, Point) end
function Point.__add(a, b) return point(a.x + b.x, a.y + b.y) end
function Point.__sub(a, b) return point(a.x - b.x, a.y - b.y) end
function Point.__unm(a) return point(-a.x, -a.y) end
function Point.__mul(a, b)
  if type(a) == "number" then a, b = b, a end
  return point(a.x * b, a.y * b)
end
function Point.__mod(a, b) return a.x - b end
function Point.__eq(a, b) return a.x == b.x end
function Point.__lt(a, b) return a.x < b.x end
function Point.__le(a, b) return a.y <= b.y end
function Point.__len(a) return a.y end
function Point.__call(a, b) return a.x + b end
function Point.__concat(a, b) return type(a) .. type(b) end

local function variant(index, newindex)
  local metatable = {}
  for event, handler in pairs(Point) do metatable[event] = handler end
  metatable.__index, metatable.__newindex = index, newindex
  return metatable
end
local Derived = setmetatable({ y = 0.5, sum = function(self) return self.x - self.y end }, { __index = Base })
local Child = variant(Derived)
local Proxy = variant(function(_, key) return Base[key] end, function(self, key, value) rawset(self, key, value) end)

local function first(a) return a end
local function letter(text, at) return text:sub(at, at) end
local function swap(a, b) return b, a end
local function pass(...) return ... end
local function count(...) return select("#", ...) end
local function total(...)
  local sum = 0
  for index = 1, select("#", ...) do sum = sum + select(index, ...) end
  return sum
end
local function counter(value)
  return function(step)
    value = value + step
    return value
  end
end
local function fibonacci(n, bottom)
  if n < 2 then return bottom end
  return fibonacci(n - 1, bottom) + fibonacci(n - 2, 1)
end
local function upto(limit, previous)
  if previous < limit then return previous + 1, previous / 2 end
end
local function pause(value)
  if coroutine.isyieldable() then return coroutine.yield(value) or value end
  return value
end
local pauser = setmetatable({}, { __concat = function(_, value) return pause(value) end })
local function pause_unseen(value) return pauser .. value end
local function closer(label)
  return setmetatable({}, { __close = function(_, problem) emit("close", label, problem) end })
end

-- Reads or writes a local of the caller.
local function reach(name, value)
  for number = 1, 200 do
    local found, old = debug.getlocal(2, number)
    if found == name and value then debug.setlocal(2, number, value) end
    if found == name or not found then return old end
  end
end

local function run(case, ...)
  tick = 0
  emit(pcall(case, ...))
end
