-- The digest is that of stock Lua 5.4.8's output. Run the two side by side to see a difference.
-- skip: stress
local digest, real_print = 0, print
local function print(line)
  for word in (line .. "       "):gmatch("........") do digest = digest * 31 + string.unpack("<j", word) end
end
assert(loadfile("../../differential/strings.lua", "t", setmetatable({ print = print, arg = { 1, 199 } }, { __index = _G })))()
real_print(digest) --> 2028120276584955598
