local closed, errors = 0, 0
local guard = setmetatable({}, { __close = function(_, err)
  closed = closed + 1
  if err then errors = errors + err end
end })
local function guarded(i)
  local held <close> = i % 1000 ~= 0 and guard
  for j = 1, 2 do
    local inner <close> = i > 3000 and guard or nil
    if i == 3300 then break elseif i == 3400 then return j + 0.5 elseif i == 3500 then error(i) end
  end
  return 1
end
local sum = 0
for i = 1, 3600 do sum = sum + select(2, pcall(guarded, i)) end
print(sum, closed, errors) --> 7099.5	4794	7000
