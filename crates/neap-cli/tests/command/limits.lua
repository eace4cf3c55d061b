-- Tries the limit that its argument names, or lists the quick or the slow ones.
-- A case is: its name, a size that works, a size that is refused, the message, and a function of the size.
local function compile(source) assert(load(source)) end
local function names(prefix, count)
  local all = {}
  for i = 1, count do all[i] = prefix .. i end
  return table.concat(all, ",")
end
local function chain(event, length, last)
  for _ = 1, length do last = setmetatable({}, { [event] = last }) end
  return last
end

local quick = {
  { "nesting", 190, 201, "C stack overflow", function(n) compile(("do "):rep(n) .. (" end"):rep(n)) end },
  { "brackets", 190, 1000000, "C stack overflow", function(n) compile("return " .. ("("):rep(n) .. "1" .. (")"):rep(n)) end },
  { "locals", 200, 201, "too many local variables", function(n) compile("local " .. names("a", n)) end },
  { "upvalues", 255, 256, "too many upvalues", function(n)
    local outer, inner = names("a", 150), names("b", n - 150)
    compile(("local %s function f() local %s return function() return {%s,%s} end end"):format(outer, inner, outer, inner))
  end },
  { "registers", 254, 255, "needs too many registers", function(n) compile("return " .. ("1,"):rep(n - 1) .. "1") end },
  { "stack", 600000, 2000000, "stack overflow", function(n)
    local function deep() n = n - 1 if n > 0 then deep() end end
    deep()
  end },
  { "protected calls", 190, 201, "C stack overflow", function(n)
    local function deep(left) if left > 0 then assert(pcall(deep, left - 1)) end end
    deep(n)
  end },
  { "resumes", 190, 201, "C stack overflow", function(n)
    local function deep(left) if left > 0 then coroutine.wrap(deep)(left - 1) end end
    deep(n)
  end },
  { "callbacks", 190, 201, "C stack overflow", function(n)
    local function deep() n = n - 1 if n > 0 then ("x"):gsub(".", deep) end end
    deep()
  end },
  { "message handlers", 100, 300, "error in error handling", function(n)
    local function handle() n = n - 1 if n > 0 then error "again" end return "handled" end
    local _, message = xpcall(error, handle)
    assert(message == "handled", message)
  end },
  { "close handlers that recurse and fail", 1000, 2000000, "stack overflow", function(n)
    local function deep()
      n = n - 1
      local _ <close> = n > 0 and setmetatable({}, { __close = deep }) or nil
      error("unwound", 0)
    end
    local _, message = pcall(deep)
    assert(message == "unwound", message)
  end },
  { "close handlers that fail on a full stack", 1000, 2000000, "stack overflow", function(n)
    local first
    local closer = setmetatable({}, { __close = function(_, why) first = first or why error "in a handler" end })
    local function deep(left) local _ <close> = closer if left > 0 then deep(left - 1) end error("bottom", 0) end
    pcall(deep, n)
    assert(first == "bottom", first)
  end },
  { "results", 999999, 1000000, "too many results to unpack", function(n) table.unpack({}, 1, n) end },
  { "__index", 2000, 2001, "'__index' chain too long", function(n) return chain("__index", n - 1, {}).x end },
  { "__newindex", 2000, 2001, "'__newindex' chain too long", function(n) chain("__newindex", n - 1, {}).x = 1 end },
  { "__call", 19999, 20001, "'__call' chain too long", function(n) chain("__call", n, os.clock)() end },
  { "string.rep", 1000, 1 << 31, "resulting string too large", function(n) string.rep("x", n) end },
  { "sort", 2, (1 << 28) + 1, "not enough memory", function(n)
    table.sort(setmetatable({ 2, 1 }, { __len = function() return n end }))
  end },
  { "captures", 32, 33, "too many captures", function(n) string.find("x", ("()"):rep(n)) end },
  { "repetitions", 199, 200, "pattern too complex", function(n) ("a"):rep(n):find(("a?"):rep(n)) end },
  { "pattern items", (1 << 20) - 2, (1 << 20) + 2, "pattern too complex", function(n) ("x"):rep(n):find(("."):rep(n)) end },
  { "format widths", 99, 100, "invalid conversion", function(n) string.format("%" .. n .. "d", 1) end },
  { "packed integers", 16, 17, "out of limits", function(n) string.pack("i" .. n, 1) end },
  { "formats for lines", 250, 251, "too many arguments", function(n) io.stdin:lines(table.unpack({ ("\1"):rep(n):byte(1, -1) })) end },
  { "numerals", 200, 201, "no number", function(n)
    local file <close> = io.tmpfile()
    file:write(("1"):rep(n)):seek "set"
    assert(file:read "n", "no number")
  end },
}

if pcall(require, "neap.net") then
  quick[#quick + 1] = { "lines from a socket", 1 << 20, (1 << 20) + 1, "line too long", function(n)
    local net, task = require "neap.net", require "neap.task"
    local listener <close> = assert(net.listen("127.0.0.1", 0))
    local client <close> = assert(net.connect("127.0.0.1", listener:port()))
    task.daemon(client.write, client, ("x"):rep(n), "\n")
    assert(listener:accept():read())
  end }
  quick[#quick + 1] = { "names of places", 1024, 1025, "name is too long", function(n) require("neap.net").connect_unix(("x"):rep(n)) end }
  quick[#quick + 1] = { "nested limits", 201, 202, "too many nested limits", function(n)
    local function deep(left)
      if left > 0 then require("neap.isolate").spawn(deep, { reductions = 1e9 }, left - 1):join() end
    end
    deep(n)
  end }
end

-- These take gigabytes, or seconds.
local slow = {
  { "instructions", 8000000, 1 << 23, "too many instructions", function(n) compile("local a " .. ("a=1 "):rep(n)) end },
  { "concatenation", (1 << 30) - 1, 1 << 30, "not enough memory", function(n) local half = ("x"):rep(n) return half .. half end },
  { "array", 1000, (1 << 29) + 2, "table overflow", function(n) local all = {} for i = 1, n do all[i] = true end end },
  { "keys", 1000, (1 << 27) + 2, "table overflow", function(n) local all = {} for i = 1, n do all[-i] = true end end },
}

for _, case in ipairs(({ quick = quick, slow = slow })[...] or {}) do print(case[1]) end
for _, case in ipairs(table.move(slow, 1, #slow, #quick + 1, quick)) do
  local name, most, too_many, expected, try = table.unpack(case)
  if name == ... then
    try(most)
    local has_worked, message = pcall(try, too_many)
    assert(not has_worked, "it was not refused")
    assert(tostring(message):find(expected, 1, true), message)
    print "refused"
  end
end
