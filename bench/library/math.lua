-- Every function of `math`.
local many = {}
for i = 1, 200 do many[i] = i * 7919 % 1009 end

local cases = {}
local function add(name, label, a, b)
  local f = math[name]
  local case = b and function() return f(a, b) end or a and function() return f(a) end or function() return f() end
  cases[#cases + 1] = { name .. label, case }
end

for name in ("abs ceil floor modf sqrt sin cos tan asin acos atan exp log deg rad cosh sinh tanh log10 frexp type"):gmatch("%S+") do
  add(name, "", 0.625)
end
for name in ("abs floor random randomseed"):gmatch("%S+") do add(name, " integer", 100) end
for name in ("atan2 fmod log max min pow"):gmatch("%S+") do add(name, " floats", 7.5, 3.25) end
for name in ("fmod ldexp max min random ult"):gmatch("%S+") do add(name, " integers", 7, 30) end
add("floor", " string", "2.5")
add("random", "")
add("tointeger", "", 3.0)
cases[#cases + 1] = { "max of 4", function() return math.max(1, 4.5, 3, 2) end }
cases[#cases + 1] = { "min long", function() return math.min(table.unpack(many)) end }
return cases
