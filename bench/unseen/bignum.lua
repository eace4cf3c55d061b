-- Big natural numbers in a mathematician's style: limb arrays, operator metamethods, digits of pi, roots, factorials.
local ROUNDS = math.ceil(20 * tonumber((...) or 1))
local floor = math.floor
local BASE = 10000000

local Big = {}
Big.__index = Big

local function trimmed(limbs)
  while limbs[#limbs] == 0 do limbs[#limbs] = nil end
  return setmetatable(limbs, Big)
end

local function big(value)
  if getmetatable(value) == Big then return value end
  local limbs = {}
  while value > 0 do limbs[#limbs + 1], value = value % BASE, floor(value / BASE) end
  return setmetatable(limbs, Big)
end

function Big.__add(left, right)
  left, right = big(left), big(right)
  local sum, carry = {}, 0
  for place = 1, math.max(#left, #right) + 1 do
    local limb = (left[place] or 0) + (right[place] or 0) + carry
    if limb >= BASE then sum[place], carry = limb - BASE, 1 else sum[place], carry = limb, 0 end
  end
  return trimmed(sum)
end

function Big.__sub(left, right)
  left, right = big(left), big(right)
  local difference, borrow = {}, 0
  for place = 1, #left do
    local limb = left[place] - (right[place] or 0) - borrow
    borrow = limb < 0 and 1 or 0
    difference[place] = limb + borrow * BASE
  end
  assert(borrow == 0, "negative difference")
  return trimmed(difference)
end

function Big.__mul(left, right)
  left, right = big(left), big(right)
  local product = {}
  for place = 1, #left + #right do product[place] = 0 end
  for row = 1, #right do
    local factor, carry = right[row], 0
    for column = 1, #left do
      local limb = product[row + column - 1] + left[column] * factor + carry
      carry = floor(limb / BASE)
      product[row + column - 1] = limb - carry * BASE
    end
    product[row + #left] = carry
  end
  return trimmed(product)
end

function Big.__div(dividend, small)
  local quotient, remainder = {}, 0
  for place = #dividend, 1, -1 do
    local limb = remainder * BASE + dividend[place]
    quotient[place], remainder = floor(limb / small), limb % small
  end
  return trimmed(quotient)
end

function Big.__pow(base, exponent)
  if exponent == 0 then return big(1) end
  local half = base ^ floor(exponent / 2)
  return exponent % 2 == 1 and half * half * base or half * half
end

function Big.__lt(left, right)
  if #left ~= #right then return #left < #right end
  for place = #left, 1, -1 do
    if left[place] ~= right[place] then return left[place] < right[place] end
  end
  return false
end

function Big.__eq(left, right) return not (left < right or right < left) end

function Big:__tostring()
  local groups = { string.format("%d", self[#self] or 0) }
  for place = #self - 1, 1, -1 do groups[#groups + 1] = string.format("%07d", self[place]) end
  return table.concat(groups)
end

function Big:isZero() return #self == 0 end

local function arccotangent(argument, unity)
  local power, total, index = unity / argument, big(0), 0
  while not power:isZero() do
    local term = power / (2 * index + 1)
    total = index % 2 == 0 and total + term or total - term
    power, index = power / (argument * argument), index + 1
  end
  return total
end

local function pi(digits)
  local unity = big(10) ^ (digits + 10)
  return 16 * arccotangent(5, unity) - 4 * arccotangent(239, unity)
end

local function squareRoot(number, digits) -- by Jarvis's subtractions
  local rest, root, limit = big(5 * number), big(5), big(10) ^ digits
  while root < limit do
    if rest < root then rest, root = rest * 100, root * 10 - 45 else rest, root = rest - root, root + 10 end
  end
  return root
end

local function rangeProduct(low, high)
  if low == high then return big(low) end
  local middle = floor((low + high) / 2)
  return rangeProduct(low, middle) * rangeProduct(middle + 1, high)
end

local checksum = 0
for round = 1, ROUNDS do
  local extra = round % 10
  local factorial = rangeProduct(1, 1200 + extra)
  assert(factorial / (1200 + extra) == rangeProduct(1, 1199 + extra))
  assert(tostring(pi(20)):sub(1, 10) == "3141592653")
  for _, number in ipairs({ pi(1000 + extra), squareRoot(2 + extra * 4, 400), factorial, big(3) ^ (5000 + extra) }) do
    for group in tostring(number):gmatch("%d%d?%d?") do checksum = (checksum * 31 + tonumber(group)) % 1000000007 end
  end
end
print(string.format("bignum %d", checksum))
