-- Dialogue and quest scripts in a game designer's style: global verbs that yield, a scheduler, signals and timers.
local DAYS = math.ceil(150 * tonumber((...) or 1))

Seed, Checksum = 1848, 0

function Roll(sides)
  Seed = Seed * 16807 % 2147483647
  return Seed % sides + 1
end

function Start(script, hero, ...)
  Wake({ thread = coroutine.create(script), hero = hero }, hero, ...)
end

local requests = {}

function requests.sleep(task, minutes)
  local due = Clock + minutes
  Timers[due] = Timers[due] or {}
  table.insert(Timers[due], task)
end

function requests.listen(task, signal)
  Listeners[signal] = Listeners[signal] or {}
  table.insert(Listeners[signal], task)
end

function requests.choose(task, ...)
  local answer = select(Roll(select("#", ...)), ...)
  table.insert(task.hero.journal, "> " .. answer)
  return Wake(task, answer)
end

local function dispatch(task, succeeded, request, ...)
  assert(succeeded, request)
  if coroutine.status(task.thread) ~= "dead" then return requests[request](task, ...) end
end

function Wake(task, ...) return dispatch(task, coroutine.resume(task.thread, ...)) end
function Wait(minutes) coroutine.yield("sleep", minutes) end
function WaitFor(signal) return coroutine.yield("listen", signal) end
function Choose(...) return coroutine.yield("choose", ...) end

function Signal(signal, ...)
  local waiting = Listeners[signal] or {}
  Listeners[signal] = nil
  for _, task in ipairs(waiting) do Wake(task, ...) end
end

function Say(hero, speaker, line)
  table.insert(hero.journal, speaker .. ": " .. line:gsub("%$(%a+)", hero))
  Wait(1 + math.floor(#line / 30))
end

function Give(hero, item, amount) hero.bag[item] = (hero.bag[item] or 0) + amount end
function Has(hero, item, amount) return (hero.bag[item] or 0) >= amount end

function Herbalist(hero)
  Say(hero, "Maud", "Good day, $name. My shelves are bare. Will you gather moonleaf?")
  if Choose("Gladly", "What does it pay?", "Not today") == "Not today" then return end
  while not Has(hero, "moonleaf", 4) do
    Wait(Roll(4))
    Give(hero, Roll(3) == 1 and "nettle" or "moonleaf", 1)
  end
  Give(hero, "moonleaf", -4)
  hero.gold = hero.gold + 12
  Say(hero, "Maud", "Bless you. That makes $gold crowns in your purse.")
end

function Merchant(hero)
  local price = 20 + Roll(15)
  repeat
    Say(hero, "Osric", "For you, $title, only " .. price .. " crowns.")
    local answer = Choose("Deal", "Too dear", "Surely less", "Farewell")
    if answer == "Deal" and hero.gold >= price then
      hero.gold = hero.gold - price
      Give(hero, "charm", 1)
      return
    end
    price = price - Roll(4)
  until answer == "Farewell" or price < 12
end

function NightWatch(hero)
  Say(hero, "Captain", "Stand at the gate until the bell, $name.")
  local beast, strength = WaitFor("bell")
  while strength > 0 do
    if Choose("Strike", "Parry", "Shout") == "Strike" then
      strength = strength - Roll(Has(hero, "charm", 1) and 10 or 5)
    end
    Wait(1)
  end
  hero.title, hero.gold = beast .. "-slayer", hero.gold + 20
  Say(hero, "Captain", "Three cheers for $name the $title!")
end

function Adventure(hero, quests)
  while true do
    quests[Roll(#quests)](hero)
    Start(function() Wait(Roll(20)); hero.gold = hero.gold + 1 end, hero)
    Wait(Roll(3))
  end
end

local beasts = { "wolf", "troll", "wyvern" }
for _ = 1, DAYS do
  Clock, Timers, Listeners = 0, {}, {}
  local party = {}
  for number = 1, 12 do
    party[number] = { name = "Pilgrim " .. number, title = "stranger", gold = 10, bag = {}, journal = {} }
    Start(Adventure, party[number], { Herbalist, Merchant, NightWatch })
  end
  while Clock < 600 do
    Clock = Clock + 1
    for _, task in ipairs(Timers[Clock] or {}) do Wake(task) end
    Timers[Clock] = nil
    if Clock % 15 == 0 then Signal("bell", beasts[Roll(#beasts)], 4 + Roll(8)) end
  end
  for _, hero in ipairs(party) do
    Checksum = (Checksum * 31 + hero.gold + #table.concat(hero.journal, "\n")) % 1000000007
  end
end
print(string.format("quests %d", Checksum))
