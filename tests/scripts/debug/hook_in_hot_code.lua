local calls, lines = 0, 0
local function hook(event)
  if event == "line" then lines = lines + 1 else calls = calls + 1 end
end

local function double(x) return 2 * x end
local function switch(turn)
  if turn == 60 then debug.sethook(hook, "cl") elseif turn == 80 then debug.sethook() end
end

local total = 0
for turn = 1, 100 do
  switch(turn)
  total = total + double(turn)
  pcall(double, turn)
  for _ = 1, 3 do total = total + 1 end
end
print(total, calls, lines) --> 10400	81	220
