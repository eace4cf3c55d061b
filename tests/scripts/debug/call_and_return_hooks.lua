local function trace(body, ...)
  local events, thread = {}, coroutine.create(body)
  debug.sethook(thread, function(event)
    events[#events + 1] = event:sub(1, 1) .. ":" .. (debug.getinfo(2, "n").name or "?")
  end, "cr")
  coroutine.resume(thread, ...)
  repeat until not coroutine.resume(thread)
  print(table.concat(events, " "))
end

local function leaf() end
trace(function() leaf() type(1) end) --> c:? c:leaf r:leaf c:type r:type r:?
trace(function() return leaf() end) --> c:? t:? r:?
trace(function() return type(1) end) --> c:? c:type r:type r:?
trace(function() pcall(type, 1) pcall(error) end) --> c:? c:pcall c:? r:? r:pcall c:pcall c:? r:pcall r:?
trace(function() xpcall(error, leaf) end) --> c:? c:xpcall c:? c:? r:? r:xpcall r:?
trace(function() coroutine.yield() coroutine.wrap(leaf)() end) --> c:? c:yield r:yield c:wrap r:wrap c:? r:? r:?
trace(function() for _ in next, { 1 } do end end) --> c:? c:for iterator r:for iterator c:for iterator r:for iterator r:?
trace(function(object) local _ <close> = object object() return -object end,
  setmetatable({}, { __close = leaf, __call = leaf, __unm = type })) --> c:? c:object r:object c:unm r:unm c:close r:close r:?
trace(function() table.sort({ 1, 2 }, leaf) end) --> c:? c:sort c:? r:? r:sort r:?
