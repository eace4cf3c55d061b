local defaults = {}
local options, sum = setmetatable({ name = "options" }, { __index = defaults }), 0
for i = 1, 7000 do
  sum = sum + (options.bonus or 0) + (late_global or 0)
  if i == 4000 then setmetatable(defaults, { __index = function() return 1 end }) end
  if i == 5000 then defaults.bonus = 1000 end
  if i == 6000 then rawset(options, "bon" .. "us", 1000000) end
  if i == 6500 then _G["late" .. "_global"] = 0.5 end
end
print(sum) --> 1001001250.0
