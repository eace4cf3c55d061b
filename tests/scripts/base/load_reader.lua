local function pieces(...)
  local list, index = { ... }, 0
  return function() index = index + 1 return list[index] end
end
print(load(pieces("return ", 4, "2", "", "?"))()) --> 42
print(load(pieces("?"))) --> nil	(load):1: unexpected symbol near '?'
print(load(pieces("return y"), "=named", "t", { y = 1 })()) --> 1
print(load(pieces("return", true))) --> nil	load_reader.lua:8: reader function must return a string
print(load(function() error(7) end)) --> nil	7
print(load(string.rep)) --> nil	bad argument #1 to 'string.rep' (string expected, got no value)

local loader = coroutine.wrap(function() return load(coroutine.yield)() end)
loader()
loader("return 'from ")
loader("yields'")
print(loader()) --> from yields
