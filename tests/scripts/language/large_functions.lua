-- Generated source that passes the widths of instruction operands.
local function series(count, format, separator)
  local parts = {}
  for i = 1, count do parts[i] = format:gsub("#", i) end
  return table.concat(parts, separator)
end
local function run(source, ...) return assert(load(source, "=t"))(...) end

print(run(series(199, "local v# = #", " ") .. " return v1 + v100 + v199")) --> 300
print(run(series(150, "local v# = #", " ") .. " return (function() return " .. series(150, "v#", "+") .. " end)()"))
--> 11325
print(select("#", run("return " .. series(240, "#", ",")))) --> 240

local constants = "local t = {" .. series(300, "k# = #.5", ",") .. "} "
print(run(constants .. "function t:late() return self.k300 + 0.25 end late = t:late() return late, t.k1 == 1.5"))
--> 300.75	true
local list = run("return {" .. series(600, "#", ",") .. ", ...}", "a", "b")
print(#list, list[50], list[51], list[256], list[600], list[602]) --> 602	50	51	256	600	b
print(run("local n = 0 for _ = 1, 2 do if n >= 0 then " .. series(600, "n = n + #", " ") .. " end end return n"))
--> 360600
print(run("return {" .. series(300, "function() return # end", ",") .. "}")[300]()) --> 300
print(run("return " .. ("("):rep(100) .. "1" .. (")"):rep(100))) --> 1
print(select(2, load(series(201, "local v#", " "), "=t")):match("too many local variables") ~= nil) --> true
