-- varies
-- An object is marked if __gc is present at setmetatable; the function is looked up when it dies.
local ran, holder = {}, {}
local function note(name) return function() ran[#ran + 1] = name end end
local function fill()
  local late, placeholder, removed = {}, { __gc = true }, { __gc = note("removed") }
  local twice = { __gc = note("once") }
  holder.objects = {
    setmetatable({}, late),
    setmetatable({}, placeholder),
    setmetatable({}, removed),
    setmetatable(setmetatable({}, twice), twice),
    setmetatable(setmetatable({}, { __gc = note("detached") }), nil),
  }
  late.__gc, placeholder.__gc, removed.__gc = note("late"), note("placeholder"), nil
end
fill()
holder.objects = nil
collectgarbage()
table.sort(ran)
print(table.concat(ran, " ")) --> once placeholder
