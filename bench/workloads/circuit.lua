-- Simulates a logic circuit by events: a deep class hierarchy, calls to parents, listeners, and a heap.
local TICKS = math.ceil(2600 * tonumber((...) or 1))

local Object = {}
Object.__index = Object
function Object:init() end
function Object:extend()
  local class = { super = self, __call = self.__call, __lt = self.__lt }
  class.__index = class
  return setmetatable(class, self)
end
function Object:__call(...)
  local object = setmetatable({}, self)
  object:init(...)
  return object
end

local Event = Object:extend()
function Event:init(time, serial, action) self.time, self.serial, self.action = time, serial, action end
function Event.__lt(a, b) return a.time < b.time or a.time == b.time and a.serial < b.serial end

local Agenda = Object:extend()
function Agenda:init() self.events, self.now, self.serial = {}, 0, 0 end
function Agenda:after(delay, action)
  self.serial = self.serial + 1
  local events, at = self.events, #self.events + 1
  events[at] = Event(self.now + delay, self.serial, action)
  while at > 1 and events[at] < events[math.floor(at / 2)] do
    local parent = math.floor(at / 2)
    events[at], events[parent], at = events[parent], events[at], parent
  end
end
function Agenda:pop()
  local events = self.events
  local first, last = events[1], table.remove(events)
  if first == last then return first end
  local at = 1
  while 2 * at <= #events do
    local child = 2 * at
    if events[child + 1] and events[child + 1] < events[child] then child = child + 1 end
    if last < events[child] then break end
    events[at], at = events[child], child
  end
  events[at] = last
  return first
end
function Agenda:run()
  for event in self.pop, self do
    self.now = event.time
    event.action()
  end
end
local agenda = Agenda()

local Emitter = Object:extend()
function Emitter:init() self.listeners = {} end
function Emitter:on(name, listener)
  self.listeners[name] = self.listeners[name] or {}
  table.insert(self.listeners[name], listener)
end
function Emitter:emit(name, ...)
  for _, listener in ipairs(self.listeners[name] or {}) do listener(self, ...) end
end

local Wire = Emitter:extend()
function Wire:init() Wire.super.init(self); self.level = false end
function Wire:get() return self.level end
function Wire:set(level)
  if level ~= self.level then
    self.level = level
    self:emit("change", level)
  end
end

local Gate = Wire:extend()
Gate.delay = 1
function Gate:init(...)
  Gate.super.init(self)
  self.inputs = { ... }
  for _, input in ipairs(self.inputs) do input:on("change", function() self:update() end) end
  self:update()
end
function Gate:update()
  local level = self:evaluate()
  agenda:after(self.delay, function() self:set(level) end)
end
function Gate:highs()
  local count = 0
  for i = 1, #self.inputs do count = count + (self.inputs[i]:get() and 1 or 0) end
  return count
end

local And, Or, Xor = Gate:extend(), Gate:extend(), Gate:extend()
function And:evaluate() return self:highs() == #self.inputs end
function Or:evaluate() return self:highs() > 0 end
function Xor:evaluate() return self:highs() % 2 == 1 end
Xor.delay = 3
local Nand, Nor = And:extend(), Or:extend()
function Nand:evaluate() return not And.evaluate(self) end
function Nor:evaluate() return not Or.evaluate(self) end
local Probe = Or:extend()
function Probe:set(level)
  self.changes = (self.changes or 0) + 1
  Probe.super.set(self, level)
end

local left, right, sums, carry = {}, {}, {}, Wire()
for bit = 1, 24 do
  local a, b = Wire(), Wire()
  left[bit], right[bit], sums[bit] = a, b, Probe(Xor(a, b, carry))
  carry = Nand(Nand(a, b), Nor(And(Or(a, b), carry)))
end

local function drive(wires, number)
  for _, wire in ipairs(wires) do
    wire:set(number % 2 == 1)
    number = math.floor(number / 2)
  end
end

local checksum, seed = 0, 1
for _ = 1, TICKS do
  seed = seed * 16807 % 2147483647
  drive(left, seed)
  drive(right, math.floor(seed / 97))
  agenda:run()
  for _, sum in ipairs(sums) do checksum = (checksum * 2 + (sum:get() and 1 or 0) + sum.changes) % 1000000007 end
end
print(string.format("circuit %d", checksum))
