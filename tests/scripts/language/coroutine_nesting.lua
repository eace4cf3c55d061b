local function numbers(limit) return coroutine.wrap(function() for i = 2, limit do coroutine.yield(i) end end) end
local function without_multiples(prime, source)
  return coroutine.wrap(function()
    for n in source do if n % prime ~= 0 then coroutine.yield(n) end end
  end)
end
local primes, source = {}, numbers(100)
for prime in function() return source() end do
  primes[#primes + 1] = prime
  source = without_multiples(prime, source)
end
print(#primes, primes[1], primes[#primes]) --> 25	2	97

-- A coroutine returns to whoever resumed it last.
local shared = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end)
print(shared(), coroutine.wrap(function() return shared() * 10 end)(), shared()) --> 1	20	3

local function nest(n) if n == 0 then return 0 end return 1 + coroutine.wrap(nest)(n - 1) end
print(nest(80)) --> 80
