local function resource(name, raises)
  return setmetatable({}, { __close = function(_, err)
    print("close " .. name, err)
    if raises then error(raises, 0) end
  end })
end

local suspended = coroutine.create(function()
  local outer <close> = resource("outer")
  pcall(function()
    local inner <close> = resource("inner")
    coroutine.yield()
  end)
  print("never")
end)
coroutine.resume(suspended)
print(coroutine.close(suspended), coroutine.status(suspended))
--> close inner	nil
--> close outer	nil
--> true	dead

-- A failed coroutine keeps its variables open until it is closed; `wrap` closes them at once.
local function fails() local held <close> = resource("held") error("failure", 0) end
local failed = coroutine.create(fails)
print(coroutine.resume(failed)) --> false	failure
print(coroutine.close(failed))
--> close held	failure
--> false	failure
print(pcall(coroutine.wrap(fails)))
--> close held	failure
--> false	failure

local stubborn = coroutine.create(function()
  local a <close> = resource("a")
  local b <close> = resource("b", "from b")
  coroutine.yield()
end)
coroutine.resume(stubborn)
print(coroutine.close(stubborn))
--> close b	nil
--> close a	from b
--> false	from b
