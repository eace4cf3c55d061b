-- Every function of `utf8`, on short and on long input.
local word = "na\u{ef}ve \u{20ac}5"
local mixed = (word .. " and some plain text "):rep(3000)
local wide = ("\u{65e5}\u{672c}\u{8a9e}\u{1f600}"):rep(8000)
local page = word:rep(100)
local codes = { utf8.codepoint(page, 1, -1) }

local function sum(text)
  local total = 0
  for _, code in utf8.codes(text) do total = total + code end
  return total
end

return {
  { "char", function() return utf8.char(0x20ac) end },
  { "char long", function() return utf8.char(table.unpack(codes)) end },
  { "codepoint", function() return utf8.codepoint(word, 3) end },
  { "codepoint long", function() return utf8.codepoint(page, 1, -1) end },
  { "codes", function() return sum(word) end },
  { "codes long", function() return sum(mixed) end },
  { "len", function() return utf8.len(word) end },
  { "len long", function() return utf8.len(mixed) end },
  { "len wide long", function() return utf8.len(wide) end },
  { "offset", function() return utf8.offset(word, 5) end },
  { "offset long", function() return utf8.offset(mixed, 80000) end },
  { "offset back long", function() return utf8.offset(wide, -30000) end },
}
