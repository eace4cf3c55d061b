-- varies
local results, meta = {}, {}
local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end
function meta.__gc(object)
  local text = coroutine.wrap(function() return ("x"):rep(object.id) end)()
  results[object.id] = { #text + depth(object.id) }
end
local function plant() for id = 1, 60 do setmetatable({ id = id }, meta) end end
plant()
collectgarbage()
local sum = 0
for _, result in ipairs(results) do sum = sum + result[1] end
print(#results, sum) --> 60	3660
