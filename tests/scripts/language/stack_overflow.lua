-- skip: stress
local depth = 0
local function endless()
  depth = depth + 1
  local _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _
  return 1 + endless()
end
local function overflowed(ok, err) return ok, err:find("stack overflow") ~= nil end
print(overflowed(pcall(endless))) --> false	true
print(depth > 20000) --> true
print(overflowed(xpcall(endless, function(err) return "the handler has room: " .. err end))) --> false	true
print(overflowed(coroutine.resume(coroutine.create(endless)))) --> false	true
