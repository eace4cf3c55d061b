local function resource(name, raises)
  return setmetatable({}, { __close = function(_, err)
    print(name .. " sees", err)
    if raises then error(raises, 0) end
  end })
end

local function body_fails()
  local a <close> = resource("a")
  local b <close> = resource("b", "from b")
  local c <close> = resource("c")
  error("from body", 0)
end
print(pcall(body_fails))
--> c sees	from body
--> b sees	from body
--> a sees	from b
--> false	from b

local function handler_fails()
  local a <close> = resource("a")
  local b <close> = resource("b", "from b")
  return "lost"
end
print(pcall(handler_fails))
--> b sees	nil
--> a sees	from b
--> false	from b

-- The message handler runs before any closing, and again for each new error.
print(xpcall(body_fails, function(err) return "<" .. err .. ">" end))
--> c sees	<from body>
--> b sees	<from body>
--> a sees	<from b>
--> false	<from b>

local function across_frames()
  local outer <close> = resource("outer")
  pcall(function() local inner <close> = resource("inner") error("caught", 0) end)
  return "went on"
end
print(across_frames())
--> inner sees	caught
--> outer sees	nil
--> went on
print(pcall(load("local x <close> = 42", "=t"))) --> false	t:1: variable 'x' got a non-closable value
print(pcall(load("local handle <close> = {}", "=t"))) --> false	t:1: variable 'handle' got a non-closable value
