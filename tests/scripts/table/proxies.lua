-- Metamethods see the reads and writes that they see in stock Lua, and may yield.
local items, log = { 1, 2, 3 }, {}
local function note(entry)
  log[#log + 1] = entry
  coroutine.yield()
end
local proxy = setmetatable({}, {
  __len = function() note("#") return #items end,
  __index = function(_, key) note("r" .. key) return items[key], "ignored" end,
  __newindex = function(_, key, value) note("w" .. key) items[key] = value return "ignored" end,
})
local function trace(f, ...)
  log = {}
  local co, results = coroutine.create(f), nil
  repeat results = { coroutine.resume(co, proxy, ...) } until coroutine.status(co) == "dead"
  return table.concat(log, " "), table.concat(items, ","), table.unpack(results)
end

print(trace(table.insert, 9)) --> # w4	1,2,3,9	true
print(trace(table.insert, 3, 7)) --> # r4 w5 r3 w4 w3	1,2,7,3,9	true
print(trace(table.remove, 4)) --> # r4 r5 w4 w5	1,2,7,9	true	3
print(trace(table.remove)) --> # r4 w4	1,2,7	true	9
print(trace(table.unpack)) --> # r1 r2 r3	1,2,7	true	1	2	7
print(trace(table.concat, "+")) --> # r1 r2 r3	1,2,7	true	1+2+7
print(trace(function(list) table.move(list, 1, 3, 2) end)) --> r3 w4 r2 w3 r1 w2	1,1,2,7	true
print(trace(function(list) table.move(list, 3, 4, 1) end)) --> r3 w1 r4 w2	2,7,2,7	true
print(select(2, trace(table.sort, function(a, b) return a > b end))) --> 7,7,2,2	true
