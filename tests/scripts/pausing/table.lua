-- flags: --slice 50
local beside = dofile("support/beside.lua")
local N = 1200
local function list(make)
  local t = {}
  for i = 1, N do t[i] = make(i * 7919 % 1201) end
  return t
end
local function same(value) return value end
local function is_sorted(t)
  for i = 2, N do assert(t[i - 1] < t[i]) end
  return true
end

local t = list(same)
print(beside(nil, table.sort, t), is_sorted(t)) --> true	true
t = list(tostring)
print(beside(nil, table.sort, t), is_sorted(t)) --> true	true
t = list(same)
print(beside(nil, table.sort, t, math.ult), is_sorted(t)) --> true	true

local has_run, result = beside(nil, table.concat, t, ",")
print(has_run, #result) --> true	4892
has_run, result = beside(nil, table.concat, { ("x"):rep(100000) })
print(has_run, #result) --> true	100000
has_run, result = beside(nil, table.move, t, 1, N, 1, {})
print(has_run, is_sorted(result)) --> true	true
has_run, result = beside(nil, table.move, setmetatable({}, { __index = t }), 1, N, 1, {})
print(has_run, is_sorted(result)) --> true	true
print(beside(nil, math.max, table.unpack(t))) --> true	1200

-- These three are indivisible.
print(beside(nil, table.insert, t, 1, 0)) --> false	nil
print(beside(nil, table.remove, t, 1)) --> false	0
print(beside(nil, table.unpack, t)) --> false	1
