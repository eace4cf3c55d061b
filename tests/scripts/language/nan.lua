local nan = 0 / 0
local function compare(a, b) return a == b, a ~= b, a < b, a <= b, a > b, a >= b end
print(compare(nan, nan)) --> false	true	false	false	false	false
print(compare(nan, 1)) --> false	true	false	false	false	false
print(compare(1.5, nan)) --> false	true	false	false	false	false
print(compare(math.mininteger, nan)) --> false	true	false	false	false	false
print(nan < 1, nan <= 1, nan > 1, nan >= 1, 1 < nan, 1 >= nan) --> false	false	false	false	false	false

-- `not (a < b)` is not `a >= b`.
if not (nan < 1) then print("not less") end --> not less
if not (nan >= 1) then print("not greater or equal") end --> not greater or equal

local function is_nan(x) return x ~= x end
print(is_nan(math.huge - math.huge), is_nan(math.huge * 0), is_nan(math.huge % 2), is_nan((-8) ^ 0.5), nan ^ 0)
--> true	true	true	true	1.0
print(rawequal(nan, nan), math.type(nan), math.tointeger(nan), ({})[nan], nan and "truthy")
--> false	float	nil	nil	truthy
