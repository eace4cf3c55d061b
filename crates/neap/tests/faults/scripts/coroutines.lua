local function walk(depth)
  local held <close> = guard()
  if depth == 0 then return coroutine.yield "leaf" end
  local inner = coroutine.create(walk)
  local closing <close> = setmetatable({}, { __close = function() assert(coroutine.close(inner)) end })
  for _ = 1, 2 do coroutine.yield((select(2, assert(coroutine.resume(inner, depth - 1))))) end
end
local top = coroutine.create(walk)
do
  local closing <close> = setmetatable({}, { __close = function() assert(coroutine.close(top)) end })
  note(assert(coroutine.resume(top, 3)))
  note(assert(coroutine.resume(top)))
end

for value in coroutine.wrap(function()
  table.sort({ 3, 1, 2 }, function(left, right) coroutine.yield(left) return left < right end)
  string.gsub("ab", ".", coroutine.yield)
  task.sleep(0.001)
  return setmetatable({}, { __index = function(_, key) coroutine.yield(key) end }).field
end) do
  note(value)
end
planned(pcall(coroutine.wrap(function()
  local held <close> = guard()
  task.yield()
  error "planned"
end)))
note(coroutine.wrap(function(...) return select("#", ...) end)(table.unpack({}, 1, 100)))
