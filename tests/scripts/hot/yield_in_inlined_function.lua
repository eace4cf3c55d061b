local function leaf(i)
  if i > 4000 and i % 250 == 0 then return i + coroutine.yield(i) end
  return i
end
local function middle(i, half) local twice = i * 2 return leaf(i) + twice + half end
local shared = { bonus = 0 }
local resume = coroutine.wrap(function()
  local integers, floats, text = 0, 0.0, "live"
  for i = 1, 5000 do
    local pair = { i, 1 }
    floats = floats + middle(i, 0.5)
    integers = integers + pair[1] + pair[2] + shared.bonus
  end
  return integers, floats, text
end)
print(resume()) --> 4250
print(resume(1)) --> 4500
shared.bonus = 1000
print(resume(0.25)) --> 4750
shared.bonus = nil
setmetatable(shared, { __index = { bonus = 1 } })
print(resume(2)) --> 5000
print(resume(3)) --> 12757751	37510006.25	live
