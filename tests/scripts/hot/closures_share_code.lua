-- Closures of one function differ in their upvalues, the environment among them.
local function adder(amount) return function(x) return x + amount end end
local function counter() local n = 0 return function() n = n + 1 return n end end
local function reader(_ENV) return function() return setting end end
local function total(f)
  local sum = 0
  for i = 1, 3000 do sum = sum + f(i) end
  return sum
end
print(total(adder(1)), total(adder(1000)), total(adder(0.5))) --> 4504500	7501500	4503000.0
local first = counter()
print(total(first), total(counter()), total(first)) --> 4501500	4501500	13501500
print(total(reader { setting = 1 }), total(reader { setting = 2 }), total(reader { other = 0, setting = 3 }))
--> 3000	6000	9000
