local c = require "probe"
for index, name in ipairs { "lua_newstate", "luaL_newstate", "lua_close", "lua_setallocf" } do
  assert(select(2, pcall(c.host_only, index)):find(name .. " is not available in neap", 1, true))
end
assert(select(2, pcall(c.unbox, require "neap.task".current())):find("probe.box expected"))
