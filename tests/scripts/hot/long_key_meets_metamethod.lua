local stored = 0
local proxy = setmetatable({}, {
  __index = function(_, key) return #key end,
  __newindex = function(_, key) stored = stored + #key end,
})
local keys, sum = { "short", ("long"):rep(500) }, 0
for i = 1, 3000 do
  local key = keys[i // 2900 + 1]
  sum = sum + proxy[key]
  proxy[key] = true
end
print(sum, stored) --> 216495	216495
