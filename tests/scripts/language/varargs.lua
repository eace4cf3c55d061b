local function count(...) return select("#", ...) end
print(count(), count(nil), count(nil, nil), count(1, nil, 3, nil)) --> 0	1	2	4

local function fixed_then_rest(a, b, ...) return a, b, select("#", ...), ... end
print(fixed_then_rest()) --> nil	nil	0
print(fixed_then_rest(1, 2)) --> 1	2	0
print(fixed_then_rest(1, 2, nil, 4)) --> 1	2	2	nil	4

local function positions(...)
  local a, b, c = ...
  return count(..., "x"), count("x", ...), count((...)), #{ ..., "x" }, a, b, c
end
print(positions(1, 2)) --> 2	3	1	2	1	2	nil

local function changes_parameter(first, ...)
  first = first * 2
  local function get() return first end
  return get(), ...
end
print(changes_parameter(1, 2, 3)) --> 2	2	3

local function reverse(first, ...)
  if not first then return "" end
  return reverse(...) .. first
end
print(reverse("a", "b", "c", "d")) --> dcba
print(table.pack(nil, nil).n, load("return ...")("chunks", "too")) --> 2	chunks	too
