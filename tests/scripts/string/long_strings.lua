-- Long enough to be built in pieces, with the parts that matter on the seams.
local size = 32768
for _, len in ipairs { size - 2, size - 1, size, size + 1, 2 * size + 1 } do
  local run = ("a"):rep(len)
  local text = run .. "bc"
  assert(text:sub(2) == ("a"):rep(len - 1) .. "bc" and text:reverse() == "cb" .. run)
  assert(text:upper():lower() == text and text:rep(2, run) == text .. run .. text)
  assert(text:find("bc", 1, true) == len + 1 and text:find("bc$") == len + 1 and text:find(text, 1, true) == 1)
  assert(text:match("^(%a-)b") == run and text:match("^(.*)b") == run and ("(" .. run .. ")"):find("%b()") == 1)
  assert((text .. text):match("^([^c]*c)%1$") == text)
  assert(text:gsub("b", run) == run .. run .. "c" and text:gsub("b", { b = run }) == run .. run .. "c")
  assert(("%s|%5s|%q"):format(text, text, run) == text .. "|" .. text .. '|"' .. run .. '"')
  local a, b, c = string.unpack("z s b", string.pack("z s b", text, run, 7))
  assert(a == text and b == run and c == 7)
end
print("done") --> done
