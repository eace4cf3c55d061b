-- Calls into C modules. `EMPTY_MODULE` is the path of empty.c, compiled.
local cjson, lpeg = require "cjson", require "lpeg"

local records = {}
for id = 1, 100 do
  records[id] = { id = id, name = "user " .. id, tags = { "a", "b", "c" }, place = { x = id / 4, y = -id }, active = id % 2 == 0 }
end

local P, R, S, V, C, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.V, lpeg.C, lpeg.Ct
local function apply(left, operator, right)
  return operator == "+" and left + right or operator == "-" and left - right or left * right
end
local function chain(operand, operators) return lpeg.Cf(V(operand) * lpeg.Cg(C(S(operators)) * V(operand)) ^ 0, apply) end
local calculator = P {
  "sum",
  sum = chain("product", "+-"),
  product = chain("factor", "*"),
  factor = R "09" ^ 1 / tonumber + "(" * V "sum" * ")",
}
local formula = ("(12+345)*6-7*(8+90)+"):rep(50) .. "1"
local field = '"' * C((1 - P '"') ^ 0) * '"' + C((1 - S ",\n") ^ 0)
local rows = Ct((Ct(field * ("," * field) ^ 0) * "\n") ^ 0)
local sheet = ('1042,"Smith, J",north,19.50\n'):rep(200)
assert(calculator:match(formula) == 72801 and #rows:match(sheet) == 200)

local empty = assert(package.loadlib(EMPTY_MODULE, "luaopen_empty"))

return {
  { "empty call, 100 times", function() for _ = 1, 100 do empty() end end },
  { "cjson round trip", function() return cjson.decode(cjson.encode(records)) end },
  { "cjson error", function() return pcall(cjson.decode, "?") end },
  { "LPeg, captures in tables", function() return rows:match(sheet) end },
  { "LPeg, Lua callbacks", function() return calculator:match(formula) end },
}
