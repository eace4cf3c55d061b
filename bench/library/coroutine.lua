-- Every function of `coroutine`.
local create, resume, yield, wrap = coroutine.create, coroutine.resume, coroutine.yield, coroutine.wrap
local many = {}
for i = 1, 200 do many[i] = i end

local function nothing() end
local function forever() while true do yield(1) end end
local function echo(...) return echo(yield(...)) end
local function deep(depth) if depth == 0 then forever() else deep(depth - 1) end end
local function holding()
  local _ <close> = setmetatable({}, { __close = nothing })
  yield()
end
local thread, generator, mirror, buried = create(forever), wrap(forever), wrap(echo), wrap(deep)
local guarded = wrap(function() while true do pcall(yield) end end)

return {
  { "close", function() return coroutine.close(create(nothing)) end },
  { "close with a handler", function() local co = create(holding) resume(co) return coroutine.close(co) end },
  { "create", function() return create(nothing) end },
  { "create and finish", function() return resume(create(nothing)) end },
  { "create and fail", function() return resume(create(error), many) end },
  { "create and recurse", function() return resume(create(deep), 100) end },
  { "isyieldable", function() return coroutine.isyieldable() end },
  { "resume and yield", function() return resume(thread) end },
  { "running", function() return coroutine.running() end },
  { "status", function() return coroutine.status(thread) end },
  { "wrap and finish", function() return wrap(nothing)() end },
  { "wrap and yield", function() return generator() end },
  { "yield across pcall", function() return guarded() end },
  { "yield from deep", function() return buried(100) end },
  { "yield long", function() return mirror(table.unpack(many)) end },
}
