-- Every function of `debug` except the prompt, on short and on deep stacks.
local count, object, metatable = 0, {}, {}
local function counter() return count end
local function twin() return count end
local function nothing() end

local function parked(depth)
  local function descend(left)
    if left > 0 then descend(left - 1) else coroutine.yield() end
    return left
  end
  local thread = coroutine.create(descend)
  coroutine.resume(thread, depth)
  return thread
end
local shallow, deep = parked(2), parked(1000)

return {
  { "getinfo", function() return debug.getinfo(counter) end },
  { "getinfo line", function() return (debug.getinfo(1, "l")) end },
  { "getinfo deep", function() return debug.getinfo(deep, 900, "Sl") end },
  { "getlocal", function() return debug.getlocal(shallow, 1, 1) end },
  { "getlocal deep", function() return debug.getlocal(deep, 900, 1) end },
  { "setlocal", function() return debug.setlocal(shallow, 1, 1, 0) end },
  { "getupvalue", function() return debug.getupvalue(counter, 1) end },
  { "setupvalue", function() return debug.setupvalue(counter, 1, 0) end },
  { "upvalueid", function() return debug.upvalueid(counter, 1) end },
  { "upvaluejoin", function() return debug.upvaluejoin(counter, 1, twin, 1) end },
  { "getmetatable", function() return debug.getmetatable(object) end },
  { "setmetatable", function() return debug.setmetatable(object, metatable) end },
  { "getregistry", function() return debug.getregistry() end },
  { "getuservalue", function() return debug.getuservalue(io.stdout, 1) end },
  { "setuservalue", function() return debug.setuservalue(io.stdout, 1, 1) end },
  { "sethook", function() return debug.sethook(shallow, nothing, "l") end },
  { "gethook", function() return debug.gethook(shallow) end },
  { "traceback", function() return debug.traceback(shallow, "message") end },
  { "traceback deep", function() return debug.traceback(deep, "message") end },
}
