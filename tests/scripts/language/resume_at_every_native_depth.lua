-- Each level of __index or pcall uses native stack, so some resume starts just where that runs low.
local function answer() return 1 end
local chain = setmetatable({}, {
  __index = function(self, depth)
    local resumed = coroutine.wrap(answer)()
    return resumed + (depth > 0 and self[depth - 1] or 0)
  end,
})
local function from(calls)
  if calls > 0 then return select(2, pcall(from, calls - 1)) end
  return chain[399]
end
local total = 0
for calls = 0, 19 do total = total + from(calls) end
print(total) --> 8000
