-- varies
local saved, runs = nil, 0
local function plant()
  setmetatable({ child = { text = ("x"):rep(50) } }, { __gc = function(o) saved, runs = o, runs + 1 end })
end
plant()
collectgarbage()
collectgarbage()
print(runs, #saved.child.text) --> 1	50
saved = nil
collectgarbage()
print(runs, saved) --> 1	nil

-- Setting the metatable again asks for another run.
local lives, meta = 0, {}
function meta.__gc(object)
  lives = lives + 1
  if lives < 3 then setmetatable(object, meta) end
end
local function plant_phoenix() setmetatable({}, meta) end
plant_phoenix()
for _ = 1, 5 do collectgarbage() end
print(lives) --> 3
