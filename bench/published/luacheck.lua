-- luacheck lints its own larger modules, and Penlight's.
local luacheck = require "luacheck"

local sources = {}
for name in ([[
  luacheck.parser luacheck.lexer luacheck.filter luacheck.options luacheck.format luacheck.runner luacheck.config
  luacheck.stages.linearize luacheck.stages.resolve_locals luacheck.stages.detect_unused_locals argparse dkjson markdown
  pl.xml pl.tablex pl.stringx pl.utils pl.Date pl.data pl.List pl.seq pl.lexer pl.path pl.dir pl.array2d pl.func
  pl.pretty pl.lapp pl.class pl.comprehension pl.config pl.template pl.sip pl.luabalanced]]):gmatch "%S+" do
  local file <close> = assert(io.open(assert(package.searchpath(name, package.path))))
  sources[#sources + 1] = file:read "a"
end

local report = luacheck.check_strings(sources)
print(report.warnings, report.errors)
