local text = ("one two three "):rep(30)
local grown = text
for index = 1, 8 do grown = grown .. text .. index end
note(#grown, #grown:sub(500), #(">" .. grown):upper():reverse())
note(text:find("(t%w+) (%w+)", 10))
for word, place in text:sub(1, 30):gmatch "(%a+)()" do note(word, place) end
note(text:sub(1, 40):gsub("%a+", function(word)
  local held <close> = guard()
  return word:gsub(".", { e = "E" })
end))
note(#text:gsub("(o)(n)", "%2%1"), (("a"):rep(12) .. "b"):match "a-a-a-c")
note(("%5d %-8s %q %.3f %s"):format(1, "ab", "x\n", 2.5, setmetatable({}, { __tostring = function() return "own" end })))
note(#("%s%s"):format(grown, text), string.unpack("<i2 z s1 c300", string.pack("<i2 z s1 c300", 7, "a", "b", "c")))
for _, code in utf8.codes(utf8.char(228, 8364)) do note(code) end
note(utf8.len(text), tonumber "0x10" + "2", 1.5 .. "", os.date("!%Y", 0))
planned(pcall(string.gsub, text, "two", function() error "planned" end))
