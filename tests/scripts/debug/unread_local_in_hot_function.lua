-- A local that is never read is still there for the debug library, on every tier.
local function holder(n)
  local secret, other = n, 2
  return (select(2, debug.getlocal(1, 1)))
end
local seen = 0
for n = 1, 12 do seen = seen + (holder(n) or 0) end
print(seen) --> 78
