local function meddle(turn)
  if turn == 40 then debug.setlocal(2, 1, 0.5) end
end

local function sum()
  local total = 0
  for turn = 1, 50 do
    meddle(turn)
    total = total + 1
  end
  return total
end
print(sum(), sum()) --> 11.5	11.5
