-- skip: stress
local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end
print(depth(150000)) --> 150000
print(coroutine.wrap(depth)(20000)) --> 20000
