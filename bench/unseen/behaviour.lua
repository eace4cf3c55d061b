-- Villagers driven by behaviour trees, in a game programmer's style: a small class library, blackboards, statuses.
local TICKS = math.ceil(9000 * tonumber((...) or 1))

local Object = {}
Object.__index = Object
function Object:init() end
function Object:extend()
  local class = { super = self }
  class.__index = class
  return setmetatable(class, {
    __index = self,
    __call = function(called, ...)
      local instance = setmetatable({}, called)
      instance:init(...)
      return instance
    end,
  })
end

local Node = Object:extend()
function Node:enter() end
function Node:tick(agent)
  if not self.active then self:enter(agent) end
  local status = self:update(agent)
  self.active = status == "running"
  return status
end

local Composite = Node:extend()
function Composite:init(...) self.children = { ... } end
function Composite:enter() self.current = 1 end
function Composite:update(agent)
  while self.current <= #self.children do
    local status = self.children[self.current]:tick(agent)
    if status ~= self.continuesOn then return status end
    self.current = self.current + 1
  end
  return self.continuesOn
end

local Sequence, Selector = Composite:extend(), Composite:extend()
Sequence.continuesOn, Selector.continuesOn = "success", "failure"

local Condition = Node:extend()
function Condition:init(test) self.test = test end
function Condition:update(agent) return self.test(agent) and "success" or "failure" end

local Invert = Node:extend()
Invert.opposites = { success = "failure", failure = "success", running = "running" }
function Invert:init(child) self.child = child end
function Invert:update(agent) return self.opposites[self.child:tick(agent)] end

local Wait = Node:extend()
function Wait:init(duration) self.duration = duration end
function Wait:enter() self.remaining = self.duration end
function Wait:update()
  self.remaining = self.remaining - 1
  return self.remaining > 0 and "running" or "success"
end

local Work = Wait:extend()
function Work:init(duration, effect)
  Work.super.init(self, duration)
  self.effect = effect
end
function Work:update(agent)
  local status = Work.super.update(self)
  if status == "success" then self.effect(agent, agent.village) end
  return status
end

local WalkTo = Node:extend()
function WalkTo:init(place) self.place = place end
function WalkTo:enter(agent) agent.memory.target = agent.memory[self.place] or agent.village.places[self.place] end
function WalkTo:update(agent)
  local target = agent.memory.target
  local across, down = target.x - agent.x, target.y - agent.y
  local distance = math.sqrt(across * across + down * down)
  if distance <= agent.speed then
    agent.x, agent.y, agent.memory.target = target.x, target.y, nil
    return "success"
  end
  agent.x, agent.y = agent.x + across / distance * agent.speed, agent.y + down / distance * agent.speed
  return "running"
end

local function below(need, level) return Condition(function(agent) return agent.needs[need] < level end) end
local function stocked(item, amount)
  return Condition(function(agent) return agent.village.stock[item] >= amount end)
end
local function change(item, amount)
  return function(_, village) village.stock[item] = village.stock[item] + amount end
end
local function restore(need) return function(agent) agent.needs[need] = 100 end end

local Villager = Object:extend()
function Villager:init(village, number)
  self.village, self.x, self.y, self.speed = village, 0, 0, 2 + number % 7 / 4
  self.needs = { food = 40 + number, rest = 100 - number, warmth = 70 }
  self.memory = { home = { x = number % 8 * 2, y = number % 5 * 3 } }
  self.brain = Selector(
    Sequence(below("rest", 20), WalkTo("home"), Work(8, restore("rest"))),
    Sequence(below("food", 30), stocked("bread", 1), WalkTo("inn"), Work(1, change("bread", -1)),
      Work(2, restore("food"))),
    Sequence(below("warmth", 25), stocked("wood", 3), Work(1, change("wood", -3)), Work(3, restore("warmth"))),
    Sequence(Invert(stocked("bread", 20)), Selector(
      Sequence(stocked("grain", 4), WalkTo("inn"), Work(1, change("grain", -4)), Work(3, change("bread", 2))),
      Sequence(WalkTo("field"), Work(4, change("grain", 3))))),
    Sequence(Invert(stocked("wood", 30)), WalkTo("forest"), Work(5, change("wood", 2))),
    Wait(2))
end
function Villager:update()
  for need, level in pairs(self.needs) do self.needs[need] = math.max(0, level - 0.5) end
  return self.brain:tick(self)
end

local village = {
  stock = { bread = 10, grain = 0, wood = 0 },
  places = { inn = { x = 5, y = 5 }, field = { x = 22, y = -4 }, forest = { x = -15, y = 18 } },
}
local villagers, checksum = {}, 0
for number = 1, 60 do villagers[number] = Villager(village, number) end
for _ = 1, TICKS do
  local finished = 0
  for _, villager in ipairs(villagers) do
    if villager:update() == "success" then finished = finished + 1 end
  end
  checksum = (checksum * 31 + finished + village.stock.bread * 7 + village.stock.wood) % 1000000007
end
print(string.format("behaviour %d", checksum))
