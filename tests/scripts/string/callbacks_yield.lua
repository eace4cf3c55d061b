local lookup = setmetatable({}, { __index = function(_, key) return coroutine.yield(key) end })
local object = setmetatable({}, { __tostring = function() return coroutine.yield("c") end })
local resume = coroutine.wrap(function()
  return ("<a>"):gsub("%a", coroutine.yield) .. ("<b>"):gsub("%a", lookup) .. ("<%3s>"):format(object)
end)
print(resume(), resume(1), resume(2), resume("3")) --> a	b	c	<1><2><  3>
