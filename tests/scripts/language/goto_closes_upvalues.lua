local getters, i = {}, 1
::again::
do
  local captured = i * 10
  getters[i] = function() captured = captured + 1 return captured end
  i = i + 1
  if i <= 3 then goto again end
end
print(getters[1](), getters[1](), getters[2](), getters[3]()) --> 11	12	21	31

-- The jump comes before the closure in the text, but after it in time.
local function capture_after_jump()
  local made = {}
  ::fresh::
  local x = #made
  ::check::
  if #made > x then
    if #made == 2 then return made end
    goto fresh
  end
  made[#made + 1] = function() return x end
  goto check
end
local made = capture_after_jump()
print(made[1](), made[2]()) --> 0	1

local escaped
do
  local inner = "kept"
  escaped = function() return inner end
  goto out
end
::out::
local reuses_the_register = "overwritten"
print(escaped(), reuses_the_register) --> kept	overwritten
