local function all(...)
  local found = {}
  for a, b in string.gmatch(...) do found[#found + 1] = "<" .. a .. (b or "") .. ">" end
  return table.concat(found)
end
print(all("a=1, bc=23", "(%a+)=(%d+)")) --> <a1><bc23>
print(all("ab,,c", "%a*")) --> <ab><><c>
print(all("^a^a", "^a"), all("abc", "()", -2), all("abc", ".", 9) == "") --> <^a><^a>	<2><3><4>	true
local next_letter = ("x"):gmatch(".")
print(next_letter(), select("#", next_letter()), select("#", next_letter())) --> x	0	0
