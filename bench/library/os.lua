-- Every function of `os` but `exit`.
local NOW = 1700000000
local long_format = ("%Y-%m-%d %b, "):rep(500)

return {
  { "clock", os.clock },
  { "date", function() return os.date("%Y-%m-%d %H:%M:%S", NOW) end },
  { "date default", function() return os.date() end },
  { "date names", function() return os.date("!%a, %d %b %Y %T GMT", NOW) end },
  { "date table", function() return os.date("*t", NOW) end },
  { "date long", function() return os.date(long_format, NOW) end },
  { "difftime", function() return os.difftime(NOW, 5) end },
  { "execute", function() return os.execute(":") end },
  { "getenv", function() return os.getenv("PATH") end },
  { "getenv missing", function() return os.getenv("NO_SUCH_VARIABLE") end },
  { "rename missing", function() return os.rename("/no/such/file", "/no/such/other") end },
  { "setlocale", function() return os.setlocale("C") end },
  { "time", function() return os.time() end },
  { "time table", function() return os.time({ year = 2024, month = 2, day = 29 }) end },
  { "tmpname and remove", function() return os.remove(os.tmpname()) end },
}
