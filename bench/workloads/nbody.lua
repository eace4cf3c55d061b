-- Five bodies under gravity: float arithmetic on the fields of records.
local STEPS = math.ceil(250000 * tonumber((...) or 1))
local sqrt = math.sqrt

local bodies = { { x = 0, y = 0, z = 0, vx = 0, vy = 0, vz = 0, mass = 40 } }
for i = 1, 4 do
  local radius = 4 * i + 1
  bodies[i + 1] = { x = radius, y = 0.5, z = i / 8, vx = 0, vy = sqrt(40 / radius), vz = 0.01, mass = 0.04 / i }
end

local function advance(dt)
  local count = #bodies
  for i = 1, count do
    local a = bodies[i]
    for j = i + 1, count do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local distance = sqrt(dx * dx + dy * dy + dz * dz)
      local pull = dt / (distance * distance * distance)
      a.vx, a.vy, a.vz = a.vx - dx * b.mass * pull, a.vy - dy * b.mass * pull, a.vz - dz * b.mass * pull
      b.vx, b.vy, b.vz = b.vx + dx * a.mass * pull, b.vy + dy * a.mass * pull, b.vz + dz * a.mass * pull
    end
  end
  for _, body in ipairs(bodies) do
    body.x, body.y, body.z = body.x + dt * body.vx, body.y + dt * body.vy, body.z + dt * body.vz
  end
end

for _ = 1, STEPS do advance(0.01) end
local energy = 0
for _, body in ipairs(bodies) do energy = energy + body.mass * (body.vx ^ 2 + body.vy ^ 2 + body.vz ^ 2) / 2 end
print(string.format("nbody %.6f", energy))
