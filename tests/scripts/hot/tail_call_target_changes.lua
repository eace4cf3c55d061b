local states = {}
function states.even(n, sum) if n == 0 then return sum, "even" end return states.odd(n - 1, sum + 1) end
function states.odd(n, sum) if n == 0 then return sum, "odd" end return states.even(n - 1, sum + 2) end
print(states.even(5001, 0)) --> 7501	odd
print(states.even(100, 0.5)) --> 150.5	even
states.odd = function(...) return select("#", ...), ... end
print(states.even(10, 0)) --> 2	9	1
states.odd = math.max
print(states.even(10, 0)) --> 9
states.odd = setmetatable({}, { __call = function(_, n, sum) return states.even(n, sum * 2) end })
print(states.even(10, 0)) --> 2046	even
