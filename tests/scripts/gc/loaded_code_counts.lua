-- flags: --max-memory 1M
-- varies
-- skip: stress
local long = ("x"):rep(50000)
local function fills(make)
  local kept = {}
  print(pcall(function() for i = 1, 100 do kept[i] = make(i) end end))
end

fills(function() return load("return 1", long) end) --> false	not enough memory
fills(function() return load("local " .. long, "=short") end) --> false	not enough memory

-- Code counts while it is being made, though this chunk would never be whole.
print(pcall(load, ("a=1;"):rep(60000) .. "?", "=short")) --> false	not enough memory

fills(function(i)
  package.preload[i .. long] = load "return 1"
  require(i .. long)
  package.preload[i .. long], package.loaded[i .. long] = nil
end) --> false	not enough memory
