local function plain(f) return f() end
while plain do
  local captured = 1
  if captured == 2 then return end
  plain = function() return captured end
  if plain then break end
end
do
  local file <close> = io.open("x")
  return plain(file)
end
