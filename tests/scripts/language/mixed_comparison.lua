-- An integer and a float compare by their exact values: neither is rounded to the other's type.
local max, min = math.maxinteger, math.mininteger
local function order(a, b)
  assert((a < b) == (b > a) and (a <= b) == (b >= a) and (a == b) == (b == a))
  assert((a <= b) == (a < b or a == b) and (b < a) ~= (a <= b) and (b <= a) ~= (a < b))
  return a < b and "less" or a == b and "equal" or "greater"
end
print(order(1, 1.0), order(1, 1.5), order(2, 1.5), order(-1, -1.5), order(-2, -1.5))
--> equal	less	greater	greater	less
print(order(1 << 53, 2 ^ 53), order((1 << 53) + 1, 2 ^ 53), order((1 << 53) + 1, 2 ^ 53 + 2)) --> equal	greater	less
print(order(-(1 << 53) - 1, -2 ^ 53), order((1 << 62) - 1, 2 ^ 62)) --> less	less
print(order(max, 2 ^ 63), order(max, 2 ^ 63 - 1024), order(max - 1023, 2 ^ 63 - 1024)) --> less	greater	equal
print(order(min, -2 ^ 63), order(min + 1, -2 ^ 63), order(min, -2 ^ 63 - 2048)) --> equal	greater	greater
print(order(max, math.huge), order(min, -math.huge), order(0, 5e-324), order(0, -5e-324))
--> less	greater	less	greater

local odd = (1 << 53) + 1
print(odd == 9007199254740992.0, odd > 9007199254740992.0, 2 ^ 53 < 9007199254740993) --> false	true	true
