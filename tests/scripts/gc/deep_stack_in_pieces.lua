-- The stack sinks and rises while the collector is part of the way down it.
-- varies
local turns = 0
local function dive(depth, bounces)
  local own = { depth }
  local function peek() return own[1] end
  if depth % 97 == 0 then collectgarbage("step") end
  if depth > 0 then
    dive(depth - 1, bounces)
    if bounces and depth % 500 == 0 then dive(depth // 2, false) end
  end
  assert(own[1] == depth and peek() == depth)
  own, turns = { depth }, turns + 1
end
dive(2500, true)
print(turns) --> 6256
