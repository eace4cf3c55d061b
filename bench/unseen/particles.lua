-- Fireworks from pooled particles and tweens, in a game-jam style: option tables, callbacks, floats, a draw list.
local FRAMES = math.ceil(1600 * tonumber((...) or 1))
local STEP = 1 / 60

local seed = 1105
local function between(low, high)
  seed = seed * 16807 % 2147483647
  return low + (high - low) * (seed / 2147483647)
end

local easing = {
  linear = function(time) return time end,
  quadratic = function(time) return time * time end,
  smooth = function(time) return time * time * (3 - 2 * time) end,
  back = function(time) return time * time * (2.7 * time - 1.7) end,
}

local tweens = {}

local function tween(subject, duration, goals, curve, onComplete)
  local tracks = {}
  for key, goal in pairs(goals) do tracks[key] = { from = subject[key], change = goal - subject[key] } end
  table.insert(tweens, {
    subject = subject, duration = duration, elapsed = 0, tracks = tracks,
    curve = easing[curve or "linear"], onComplete = onComplete,
  })
end

local function updateTweens(delta)
  for index = #tweens, 1, -1 do
    local active = tweens[index]
    active.elapsed = active.elapsed + delta
    local progress = active.curve(math.min(active.elapsed / active.duration, 1))
    for key, track in pairs(active.tracks) do active.subject[key] = track.from + track.change * progress end
    if active.elapsed >= active.duration then
      table.remove(tweens, index)
      if active.onComplete then active.onComplete(active.subject) end
    end
  end
end

local particles, pool = {}, {}
local weather = { wind = 0, gravity = 90 }

local function emit(options)
  for _ = 1, options.count or 1 do
    local particle = table.remove(pool) or { velocity = {} }
    local across, down = between(-1, 1), between(-1, 1)
    local speed = between(0.4, 1) * (options.speed or 15) / math.sqrt(across * across + down * down)
    particle.x, particle.y, particle.depth = options.x, options.y, between(0, 1)
    particle.velocity.x, particle.velocity.y = across * speed, down * speed
    particle.size, particle.alpha, particle.dead = options.size or 1, 1, false
    particle.drag, particle.crackle = options.drag or 0.5, options.crackle
    table.insert(particles, particle)
    tween(particle, between(0.5, 1) * options.life, { alpha = 0, size = 0.25 }, options.curve, function()
      particle.dead = true
    end)
  end
end

local rockets = {}

local function launch()
  local rocket = { x = between(100, 700), y = 600 }
  table.insert(rockets, rocket)
  tween(rocket, 1, { x = rocket.x + between(-60, 60), y = between(80, 520) }, "smooth", function()
    table.remove(rockets, 1)
    emit({ x = rocket.x, y = rocket.y, count = 50, speed = 160, life = 2, size = 4, curve = "quadratic",
      crackle = between(0, 1) < 0.3 })
  end)
end

local function gust() tween(weather, 2, { wind = between(-40, 40) }, "back", gust) end

local function update(delta)
  updateTweens(delta)
  for _, rocket in ipairs(rockets) do emit({ x = rocket.x, y = rocket.y, life = 0.4 }) end
  for index = #particles, 1, -1 do
    local particle = particles[index]
    local velocity = particle.velocity
    velocity.x = velocity.x + (weather.wind - velocity.x) * particle.drag * delta
    velocity.y = velocity.y + (weather.gravity - velocity.y * particle.drag) * delta
    particle.x, particle.y = particle.x + velocity.x * delta, particle.y + velocity.y * delta
    if particle.y > 600 then particle.y, velocity.y = 600, -0.4 * math.abs(velocity.y) end
    if particle.dead then
      if particle.crackle then emit({ x = particle.x, y = particle.y, count = 3, speed = 50, life = 0.3, drag = 2 }) end
      particles[index] = particles[#particles]
      particles[#particles] = nil
      table.insert(pool, particle)
    end
  end
end

local function draw()
  local visible, light = {}, 0
  for _, particle in ipairs(particles) do
    if particle.size > 2.5 and particle.x >= 0 and particle.x < 800 then table.insert(visible, particle) end
  end
  table.sort(visible, function(near, far) return near.depth < far.depth end)
  for order, particle in ipairs(visible) do
    light = light + math.floor(particle.x + particle.y + particle.alpha * 255) * (order % 4 + 1)
  end
  return light
end

local checksum = 0
gust()
for frame = 1, FRAMES do
  if frame % 10 == 1 then launch() end
  update(STEP)
  checksum = (checksum * 31 + draw() + #particles) % 1000000007
end
print(string.format("particles %d", checksum))
