local function trace(source)
  local chunk, lines = load(source), {}
  debug.sethook(function(_, line)
    if debug.getinfo(2, "f").func == chunk then lines[#lines + 1] = line or "none" end
  end, "l")
  chunk()
  debug.sethook()
  print(table.concat(lines, " "))
end

trace("local a = 1\nif a > 1 then\n  a = 2\nelse\n  a = 3\nend") --> 1 2 5 6
trace("for i = 1, 2 do\n  local _ = i\nend") --> 1 2 1 2 1 3
trace("for _ in ipairs { 1, 2 } do\n  local _ = 1\nend") --> 1 2 1 2 1 3
trace("local n = 0 while n < 3 do n = n + 1 end") --> 1 1 1 1
trace("local n = 0\nrepeat\n  n = n + 1\nuntil n == 2") --> 1 3 4 3 4
trace("local t = setmetatable({}, { __index = type, __close = type })\nlocal _ <close> = t\nreturn t.x, t.y") --> 1 2 3
trace(string.dump(load("local a = 1\nlocal b = 2"), true)) --> none
