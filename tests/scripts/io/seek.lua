-- Random reads, writes and seeks on one file must agree with a string.
-- skip: stress
math.randomseed(3)
local file, model, position = io.tmpfile(), "", 0
for step = 1, 600 do
  local action, size = math.random(5), math.random(2) == 1 and math.random(20) or math.random(6000)
  if action == 1 then
    local text = tostring(step):rep(size):sub(1, size)
    file:seek("cur")
    file:write(text)
    model, position = model:sub(1, position) .. text .. model:sub(position + size + 1), position + size
  elseif action <= 3 then
    local text = file:read(size) or ""
    assert(text == model:sub(position + 1, position + size))
    position = position + #text
  else
    local target = math.max(0, math.min(#model, position + math.random(-size, size)))
    local whence = ({ "set", "cur", "end" })[math.random(3)]
    assert(file:seek(whence, target - ({ set = 0, cur = position, ["end"] = #model })[whence]) == target)
    position = target
  end
end
print(file:seek("set", -1)) --> nil	Invalid argument	22
print(pcall(function() file:seek("middle") end)) --> false	seek.lua:24: bad argument #1 to 'seek' (invalid option 'middle')
