-- Parses formulas with combinators, differentiates and simplifies them by rules, and runs them as closures.
local ROUNDS = math.ceil(1000 * tonumber((...) or 1))

local function token(pattern)
  pattern = "^%s*(" .. pattern .. ")()"
  return function(text, at) return text:match(pattern, at) end
end
local function either(...)
  local parsers = { ... }
  return function(text, at)
    for _, parser in ipairs(parsers) do
      local value, after = parser(text, at)
      if value then return value, after end
    end
  end
end
local function sequence(build, ...)
  local parsers = { ... }
  return function(text, at)
    local values = {}
    for i, parser in ipairs(parsers) do
      values[i], at = parser(text, at)
      if not values[i] then return nil end
    end
    return build(values), at
  end
end
local function chain(operand, operator)
  return function(text, at)
    local left, after = operand(text, at)
    while left do
      local sign, next_at = operator(text, after)
      if not sign then break end
      local right
      right, after = operand(text, next_at)
      left = { op = sign, left, right }
    end
    return left, after
  end
end

local sum
local atom = either(
  sequence(function(parts) return tonumber(parts[1]) end, token "%-?%d+"),
  token "%a",
  sequence(function(parts) return parts[2] end, token "%(", function(...) return sum(...) end, token "%)"))
sum = chain(chain(atom, token "%*"), token "[+-]")

local apply = {
  ["+"] = function(a, b) return a + b end, ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end,
}

local function derive(node)
  if type(node) ~= "table" then return node == "x" and 1 or 0 end
  local a, b = node[1], node[2]
  if node.op ~= "*" then return { op = node.op, derive(a), derive(b) } end
  return { op = "+", { op = "*", derive(a), b }, { op = "*", a, derive(b) } }
end

local function simplify(node)
  if type(node) ~= "table" then return node end
  local op, a, b = node.op, simplify(node[1]), simplify(node[2])
  if type(a) == "number" and type(b) == "number" then return apply[op](a, b) end
  if op == "*" and (a == 0 or b == 0) then return 0 end
  if b == (op == "*" and 1 or 0) then return a end
  if op ~= "-" and a == (op == "*" and 1 or 0) then return b end
  return { op = op, a, b }
end

local function show(node)
  if type(node) ~= "table" then return type(node) == "number" and string.format("%d", node) or node end
  return "(" .. show(node[1]) .. " " .. node.op .. " " .. show(node[2]) .. ")"
end

local function compile(node)
  if type(node) == "number" then return function() return node end end
  if type(node) == "string" then return function(scope) return scope[node] end end
  local f, a, b = apply[node.op], compile(node[1]), compile(node[2])
  return function(scope) return f(a(scope), b(scope)) % 10007 end
end

local checksum = 0
for round = 1, ROUNDS do
  local tree = sum(("(x + %d) * (x * y - 3) * (x * x + %d * x) * (y + x) - x * (7 - x)"):format(round, round % 9), 1)
  for _ = 1, 3 do tree = sum(show(simplify(derive(tree))), 1) end
  local run = compile(tree)
  for x = 1, 40 do checksum = (checksum * 31 + run { x = x, y = round }) % 1000000007 end
end
print(string.format("algebra %d", checksum))
