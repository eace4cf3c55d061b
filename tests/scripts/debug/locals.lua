local function list(level, first, step)
  local parts = {}
  for number = first, step * math.maxinteger, step do
    local name, value = debug.getlocal(level + 1, number)
    if not name then break end
    parts[#parts + 1] = name .. "=" .. (type(value) == "function" and "function" or tostring(value))
  end
  return table.concat(parts, " ")
end

local function sample(a, ...)
  do local gone = 1 end
  local b = a + 1
  print((list(1, 1, 1))) --> a=1 b=2 (temporary)=function
  print(select(1, "x", (list(1, 1, 1)))) --> x	a=1 b=2 (temporary)=function (temporary)=function (temporary)=1 (temporary)=x
  print((list(1, -1, -1))) --> (vararg)=one (vararg)=two
  print(debug.setlocal(1, 2, "new"), debug.setlocal(1, -2, "last"), debug.setlocal(1, -3, 0)) --> b	(vararg)	nil
  print(b, ...) --> new	one	last
  for _, item in next, { 7 } do print(debug.getlocal(1, 8)) end --> item	7
end
sample(1, "one", "two")

print(debug.getlocal(sample, 1), debug.getlocal(sample, 2), debug.getlocal(print, 1)) --> a	nil	nil
print(debug.getlocal(0, 2)) --> (C temporary)	2
print(debug.getlocal(1, 0), debug.getlocal(1, math.mininteger), debug.getlocal(1, math.maxinteger)) --> nil	nil	nil
print(pcall(debug.getlocal, 50, 1)) --> false	bad argument #1 to 'debug.getlocal' (level out of range)
print(pcall(debug.setlocal, 1, 1)) --> false	bad argument #3 to 'debug.setlocal' (value expected)
