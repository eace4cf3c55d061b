local function wrap(err) return "<" .. tostring(err) .. ">", "dropped" end
print(xpcall(function(...) return ... end, wrap, 1, nil, 3)) --> true	1	nil	3
print(xpcall(error, wrap, "raised")) --> false	<raised>
print(xpcall(error, function() end, "raised")) --> false	nil
print(xpcall(load("local x; return x.y", "=t"), wrap)) --> false	<t:1: attempt to index a nil value (local 'x')>
print(xpcall(nil, wrap)) --> false	<attempt to call a nil value>

-- Only the innermost protected call's handler runs, and the outer one is back afterwards.
local function nested()
  local _, plain = pcall(error, "plain")
  local _, inner = xpcall(error, string.upper, "inner")
  local _, resumed = coroutine.resume(coroutine.create(error), "resumed")
  error(plain .. " " .. inner .. " " .. resumed, 0)
end
print(xpcall(nested, wrap)) --> false	<plain INNER resumed>
print(xpcall(error, function(err) return select(2, pcall(error, err .. " in handler")) end, "pcall"))
--> false	pcall in handler

-- An error in the handler goes to the handler again.
print(xpcall(error, function(n) if n < 3 then error(n + 1) end return "gave up at " .. n end, 0)) --> false	gave up at 3
print((xpcall(error, error))) --> false
