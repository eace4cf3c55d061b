-- Hindley-Milner type inference in a functional programmer's style: constructors, case tables, recursion, pcall.
local PROGRAMS = math.ceil(4600 * tonumber((...) or 1))
local unpack = table.unpack or unpack

local function map(transform, list)
  local result = {}
  for index, item in ipairs(list) do result[index] = transform(item) end
  return result
end

local function constructor(tag) return function(...) return { tag = tag, ... } end end
local function cases(branches) return function(node, ...) return branches[node.tag](node, ...) end end

local Literal, Name, Lambda = constructor("literal"), constructor("name"), constructor("lambda")
local Apply, Let = constructor("apply"), constructor("let")
local Arrow, List, Pair = constructor("->"), constructor("list"), constructor("pair")
local Number, Boolean = { tag = "number" }, { tag = "boolean" }
local function Variable(level) return { tag = "variable", level = level } end
local GENERIC = math.huge

local function resolve(term)
  if not term.link then return term end
  term.link = resolve(term.link)
  return term.link
end

local function eachVariable(term, action)
  term = resolve(term)
  if term.tag == "variable" then return action(term) end
  for _, argument in ipairs(term) do eachVariable(argument, action) end
end

local function show(term, names)
  term = resolve(term)
  if term.tag == "variable" then
    if not names[term] then names[term], names.count = "t" .. names.count, names.count + 1 end
    return names[term]
  end
  if #term == 0 then return term.tag end
  return term.tag .. "(" .. table.concat(map(function(part) return show(part, names) end, term), ", ") .. ")"
end

local function unify(left, right)
  left, right = resolve(left), resolve(right)
  if left == right then return end
  if left.tag == "variable" then
    eachVariable(right, function(variable)
      if variable == left then error("infinite type", 0) end
      variable.level = math.min(variable.level, left.level)
    end)
    left.link = right
  elseif right.tag == "variable" then
    return unify(right, left)
  elseif left.tag ~= right.tag then
    error("expected " .. left.tag .. " but found " .. right.tag, 0)
  else
    for index = 1, #left do unify(left[index], right[index]) end
  end
end

local function instantiate(scheme, level)
  local fresh = {}
  local function copy(term)
    term = resolve(term)
    if term.level == GENERIC then
      fresh[term] = fresh[term] or Variable(level)
      return fresh[term]
    end
    return #term == 0 and term or { tag = term.tag, unpack(map(copy, term)) }
  end
  return copy(scheme)
end

local function extend(scope, name, term) return setmetatable({ [name] = term }, { __index = scope }) end

local infer
infer = cases({
  literal = function(node) return type(node[1]) == "number" and Number or Boolean end,
  name = function(node, scope, level) return instantiate(scope[node[1]] or error("unbound name", 0), level) end,
  lambda = function(node, scope, level)
    local parameter = Variable(level)
    return Arrow(parameter, infer(node[2], extend(scope, node[1], parameter), level))
  end,
  apply = function(node, scope, level)
    local result = Variable(level)
    unify(infer(node[1], scope, level), Arrow(infer(node[2], scope, level), result))
    return result
  end,
  let = function(node, scope, level)
    local name, value, body = unpack(node)
    local term = infer(value, scope, level + 1)
    eachVariable(term, function(variable)
      if variable.level > level then variable.level = GENERIC end
    end)
    return infer(body, extend(scope, name, term), level)
  end,
})

local alpha, beta = Variable(GENERIC), Variable(GENERIC)
local prelude = {
  pair = Arrow(alpha, Arrow(beta, Pair(alpha, beta))), first = Arrow(Pair(alpha, beta), alpha),
  single = Arrow(alpha, List(alpha)), map = Arrow(Arrow(alpha, beta), Arrow(List(alpha), List(beta))),
  choose = Arrow(Boolean, Arrow(alpha, Arrow(alpha, alpha))),
}

local seed = 1978
local function random(limit)
  seed = seed * 48271 % 2147483647
  return seed % limit + 1
end

local function call(callee, argument, ...)
  if not argument then return callee end
  return call(Apply(callee, argument), ...)
end

local function generate(depth, bound)
  if depth == 0 then
    return bound > 0 and random(3) > 1 and Name("x" .. random(bound)) or Literal(random(2) == 1 or depth)
  end
  local form, name = random(24), "x" .. bound + 1
  local function outer() return generate(depth - 1, bound) end
  local function inner() return generate(depth - 1, bound + 1) end
  if form <= 7 then return Let(name, outer(), inner()) end
  if form <= 10 then return Lambda(name, inner()) end
  if form <= 15 then return call(Name("pair"), outer(), outer()) end
  if form <= 18 then return call(Name("map"), Lambda(name, inner()), call(Name("single"), outer())) end
  if form <= 21 then return call(Name("first"), call(Name("pair"), outer(), outer())) end
  if form <= 23 or depth < 3 then return Apply(Lambda(name, inner()), outer()) end
  return call(Name("choose"), Literal(true), outer(), outer())
end

local checksum = 0
for _ = 1, PROGRAMS do
  local accepted, result = pcall(infer, generate(2 + random(4), 0), prelude, 1)
  local text = accepted and show(result, { count = 0 }) or result
  for index = 1, #text, 3 do checksum = (checksum * 31 + text:byte(index)) % 1000000007 end
end
print(string.format("typecheck %d", checksum))
