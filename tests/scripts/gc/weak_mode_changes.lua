-- varies
local meta = {}
local t = setmetatable({}, meta)
local function fill() t.field, t[1] = {}, {} end
local function survivors()
  fill()
  collectgarbage()
  collectgarbage()
  return t.field ~= nil, t[1] ~= nil
end
print(survivors()) --> true	true
meta.__mode = "v"
print(survivors()) --> false	false
meta.__mode = "k"
print(survivors()) --> true	true
setmetatable(t, { __mode = "kv" })
print(survivors()) --> false	false
setmetatable(t, nil)
print(survivors()) --> true	true
