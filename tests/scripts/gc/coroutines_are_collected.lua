-- varies
local weak, closed = setmetatable({}, { __mode = "v" }), false
local get, set
local function plant()
  local co = coroutine.create(function()
    local guard <close> = setmetatable({}, { __close = function() closed = true end })
    local private, shared = {}, { "open upvalue" }
    weak.private = private
    get, set = function() return shared[1] end, function(v) shared = { v } end
    coroutine.yield()
  end)
  coroutine.resume(co)
  weak.co = co
end
plant()
collectgarbage()
collectgarbage()
print(weak.co, weak.private, closed, get()) --> nil	nil	false	open upvalue
set("still writable")
collectgarbage()
print(get()) --> still writable
