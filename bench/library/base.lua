-- The basic functions, and `require`. `print` is left out, since the driver reports on stdout.
local plain, metatable, many, fields = { 1, 2, 3, key = 4 }, {}, {}, {}
for i = 1, 1000 do many[i], fields["key" .. i] = i, i end
local object = setmetatable({}, { __tostring = function() return "object" end })
local source = ("do local a, b = ...; if a then b = { a + 1, name = 'text' } else return b.name .. a end end\n"):rep(500)
local dumped = string.dump(load(source))
local function same(...) return ... end
local function fail() error("failed") end

local path = os.tmpname()
assert(io.open(path, "w")):write("return 1 + 1"):close()
local cleaner = setmetatable({}, { __gc = function() os.remove(path) end })

return {
  { "assert", function() return assert(plain, "message") end },
  { "collectgarbage", function() return collectgarbage() end },
  { "collectgarbage count", function() return collectgarbage("count") end },
  { "dofile", function() return dofile(path) end },
  { "error", function() return pcall(fail) end },
  { "error object", function() return pcall(error, object) end },
  { "getmetatable", function() return getmetatable(object) end },
  { "ipairs", function() for _ in ipairs(plain) do end end },
  { "ipairs long", function() for _ in ipairs(many) do end end },
  { "load", function() return load("return 1 + 1") end },
  { "load long", function() return load(source) end },
  { "load binary long", function() return load(dumped) end },
  { "load reader", function() return load(source:gmatch(".-\n")) end },
  { "loadfile", function() return loadfile(path) end },
  { "next", function() return next(plain, 3) end },
  { "next long", function() local key repeat key = next(fields, key) until not key end },
  { "pairs", function() for _ in pairs(plain) do end end },
  { "pairs long", function() for _ in pairs(fields) do end end },
  { "pcall", function() return pcall(same, 1) end },
  { "rawequal", function() return rawequal(plain, object) end },
  { "rawget", function() return rawget(plain, "key") end },
  { "rawlen", function() return rawlen(plain) end },
  { "rawset", function() return rawset(plain, "key", 4) end },
  { "require loaded", function() return require("table") end },
  { "require missing", function() return pcall(require, "no_such_module") end },
  { "searchpath", function() return package.searchpath("no.such", "./?.lua;./?/init.lua") end },
  { "select", function() return select(2, 1, 2, 3) end },
  { "select count", function() return select("#", 1, 2, 3) end },
  { "select long", function() return select(2, table.unpack(many)) end },
  { "setmetatable", function() return setmetatable({}, metatable) end },
  { "tonumber integer", function() return tonumber("12345") end },
  { "tonumber float", function() return tonumber("123.456e2") end },
  { "tonumber base", function() return tonumber("ff3a", 16) end },
  { "tostring integer", function() return tostring(12345) end },
  { "tostring float", function() return tostring(123.456) end },
  { "tostring boolean", function() return tostring(true) end },
  { "tostring table", function() return tostring(plain) end },
  { "tostring object", function() return tostring(object) end },
  { "type", function() return type(plain) end },
  { "warn", function() return warn("unheard") end },
  { "xpcall", function() return xpcall(same, same, 1) end },
  { "xpcall error", function() return xpcall(fail, same) end },
  cleaner = cleaner,
}
