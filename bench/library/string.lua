-- Every function of `string`, on short and on long input.
local word, line = "Preempted", '10.2.7.33 [12:04:59] "GET /api/orders/4711?q=lamp&page=2" 200 5120 "curl/8.4.0"'
local padded = "   some words in the middle  \t"
local page = (line .. "\n"):rep(12) -- 1 KB
local long = (line .. "\n"):rep(1250) -- 100 KB
local long_copy, long_tail = long:sub(1, -2), long .. "needle"
local nested = ("(a(b)c"):rep(5000) .. (")"):rep(5000)
local codes = { page:byte(1, -1) }
local names = { GET = "get", api = "API", orders = 7 }
local record = string.pack("<i4 I2 d s1", -7, 513, 0.25, word)
local many_format = "<" .. ("i4"):rep(#codes)
local many_packed, long_packed = many_format:pack(table.unpack(codes)), ("s4"):pack(long)
local object = setmetatable({}, { __tostring = function() return "object" end })
local function same(text) return text end
local function count(subject, pattern)
  local total = 0
  for _ in subject:gmatch(pattern) do total = total + 1 end
  return total
end

local patterns, turn = {}, 0
for i = 1, 1000 do patterns[i] = "^(%d+)%.(%d+)%." .. i .. "%s*" end
local numeral = "42"

return {
  { "arithmetic", function() return numeral + 1 end },
  { "byte", function() return word:byte(3) end },
  { "byte long", function() return page:byte(1, -1) end },
  { "char", function() return string.char(72, 105) end },
  { "char long", function() return string.char(table.unpack(codes)) end },
  { "dump", function() return string.dump(count) end },
  { "find plain", function() return line:find("orders", 1, true) end },
  { "find plain byte", function() return line:find("?", 1, true) end },
  { "find plain long", function() return long_tail:find("needle", 1, true) end },
  { "find plain long needle", function() return long:find(long_copy, 1, true) end },
  { "find without specials", function() return line:find("GET") end },
  { "find class", function() return padded:find("%S") end },
  { "find fails at once", function() return word:find("^%d") end },
  { "find class long", function() return long:find("[%c~]%u") end },
  { "find balanced long", function() return nested:find("%b()") end },
  { "format %d", function() return ("%d"):format(123456) end },
  { "format %02x", function() return ("%02x"):format(11) end },
  { "format %s", function() return ("%s: %s"):format(word, word) end },
  { "format %-20s", function() return ("%-20s|"):format(word) end },
  { "format __tostring", function() return ("<%s>"):format(object) end },
  { "format %5.2f", function() return ("%5.2f"):format(3.14159) end },
  { "format %g", function() return ("%g"):format(0.1234567) end },
  { "format %.17g", function() return ("%.17g"):format(0.1) end },
  { "format %e tiny", function() return ("%e"):format(1.5e-200) end },
  { "format %.99f huge", function() return ("%.99f"):format(1.5e300) end },
  { "format %a", function() return ("%a"):format(0.1) end },
  { "format %q", function() return ("%q"):format(line) end },
  { "format %q long", function() return ("%q"):format(long) end },
  { "format %s long", function() return ("<%s>"):format(long) end },
  { "gmatch", function() return count(padded, "%a+") end },
  { "gmatch bytes", function() return count(page, ".") end },
  { "gmatch lines long", function() return count(long, "[^\n]+") end },
  { "gmatch pairs long", function() return count(long, "(%w+)=(%w+)") end },
  { "gsub", function() return word:gsub("e", "E") end },
  { "gsub no match", function() return word:gsub("%s", "") end },
  { "gsub captures", function() return line:gsub("(%w+)=(%w+)", "%2=%1") end },
  { "gsub every byte long", function() return long:gsub(".", "%0%0") end },
  { "gsub text long", function() return long:gsub("orders", "carts") end },
  { "gsub table long", function() return long:gsub("%a+", names) end },
  { "gsub function long", function() return long:gsub("%d+", same) end },
  { "len", function() return word:len() end },
  { "lower", function() return word:lower() end },
  { "lower long", function() return long:lower() end },
  { "match token", function() return line:match("^[%a_][%w_]*", 23) end },
  { "match trim", function() return padded:match("^%s*(.-)%s*$") end },
  { "match fields", function() return line:match('^([%d.]+) %[(%d+):%d+:%d+%] "(%u+) (%S+)" (%d+) (%d+) "(.-)"$') end },
  { "match last part", function() return line:match(".*/(.*)") end },
  { "match backtracking", function() return ("aaaaaaaaaaaa"):match("^a*a*a*a*ab") end },
  { "match trim long", function() return long:match("^%s*(.-)%s*$") end },
  { "match new pattern", function()
    turn = turn % #patterns + 1
    return line:match(patterns[turn])
  end },
  { "pack", function() return string.pack("<i4 I2 d s1", -7, 513, 0.25, word) end },
  { "pack one", function() return string.pack(">I2", 513) end },
  { "pack many", function() return many_format:pack(table.unpack(codes)) end },
  { "pack long", function() return string.pack("s4", long) end },
  { "packsize", function() return string.packsize("!i1 i8 d") end },
  { "packsize long", function() return many_format:packsize() end },
  { "rep", function() return (" "):rep(8) end },
  { "rep once", function() return word:rep(1) end },
  { "rep long", function() return word:rep(10000, ", ") end },
  { "reverse", function() return word:reverse() end },
  { "reverse long", function() return long:reverse() end },
  { "sub byte", function() return word:sub(3, 3) end },
  { "sub", function() return line:sub(23, 50) end },
  { "sub page", function() return page:sub(2) end },
  { "sub long", function() return long:sub(2) end },
  { "unpack", function() return string.unpack("<i4 I2 d s1", record) end },
  { "unpack one", function() return string.unpack(">I2", record, 5) end },
  { "unpack many", function() return many_format:unpack(many_packed) end },
  { "unpack long", function() return string.unpack("s4", long_packed) end },
  { "upper", function() return word:upper() end },
  { "upper long", function() return long:upper() end },
}
