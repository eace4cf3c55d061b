-- Prints what `string` and `utf8` make of random arguments, for comparing with stock Lua 5.4.8:
--   diff <(neap strings.lua SEED ROUNDS) <(lua strings.lua SEED ROUNDS)
local state, rounds = math.tointeger(arg[1] or 1), math.tointeger(arg[2] or 1000)

local function bits()
  state = state * 6364136223846793005 + 1442695040888963407
  return state ~ state >> 29
end
local function random(n) return (bits() >> 20) % n + 1 end
local function pick(list) return list[random(#list)] end
local function several(list, most)
  local parts = {}
  for i = 1, random(most + 1) - 1 do parts[i] = pick(list) end
  return table.concat(parts)
end
local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do list[#list + 1] = word end
  return list
end

local function show(value)
  if type(value) == "table" or type(value) == "function" then return type(value) end
  if type(value) ~= "string" or #value < 400 then return (("%q"):format(value):gsub("\n", "n")) end
  local digest = 0
  for i = 1, #value do digest = digest * 31 + value:byte(i) end
  return #value .. " bytes " .. digest
end
local function list(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = show(values[i]) end
  return table.concat(values, ", ")
end
local function try(name, f, ...) print(name .. "(" .. list(...) .. ") " .. list(pcall(f, ...))) end
local function check(name, ...) try(name, string[name], ...) end
local function check_utf8(name, ...) try("utf8." .. name, utf8[name], ...) end

local function position() return random(3) > 1 and random(25) - 13 or pick { math.mininteger, math.maxinteger, 1, -1 } end
local function optional(value) if random(2) == 1 then return value end end

local letters = { "a", "a", "a", "b", "b", "c", "1", " ", "(", ")", "\0", "A", "-", "]", "^", "\200", "%" }
local items = words [=[a a b c . . %a %d %s %W %l %u %p %x %c %g %z [ab] [^a] [^ab] [a-c] [%d(] []] [^]] [a-] [%a-c] [a-%]]
  %( %) %% %- * * + + - - ? ? a* a- a+ b? .- .* (a) (.-) (a*) (%a+) () %1 %2 %b() %baa %f[a] %f[^a] %f[%z] ab abc]=]
local wild = words "( ) ( ) [ ] % ^ $ %b %f %0 \0"
table.move(items, 1, #items, #wild + 1, wild)
local replacements = {
  "", "x", "%0", "<%1>", "%2%1", "%%", "%", "%a", 7, { a = "A", b = false, [1] = 1.5, c = {} },
  function(a, b) return b or #tostring(a) > 1 and "long" end,
}

local function all_matches(...)
  local found = {}
  for a, b in string.gmatch(...) do found[#found + 1] = a .. ":" .. tostring(b) end
  return table.concat(found, "|")
end

local function search(subject, pattern)
  check("find", subject, pattern, optional(position()), random(8) == 1)
  check("match", subject, pattern, optional(position()))
  check("gsub", subject, pattern, pick(replacements), optional(random(5) - 2))
  try("gmatch", all_matches, subject, pattern, optional(position()))
end

local function patterns()
  local body = several(random(4) == 1 and wild or items, 6)
  search(several(letters, 14), pick { "", "", "^" } .. body .. pick { "", "", "$" })
end

-- Around the sizes at which a call stops for a moment.
local function long_text()
  local len = pick { 300, 2048, 4096, 16384, 32768, 65536 } + random(7) - 4
  local unit = pick { "a", "a", "ab", "a b", "\u{e9}" }
  return several(letters, 3) .. unit:rep(len // #unit) .. several(letters, 3)
end

local function long_inputs()
  local text = long_text()
  search(text, pick(words "^(.*)b ^(.-)c ^a*$ [^b]+ [^bc]+ %a+ ^%a-%A %b() ^.?(a+)%1$ ab?c bc %s+ . ^.*$ %f[%A]"))
  search(text, text:sub(random(5), -random(5)):gsub("%p", "%%%0") .. pick { "", ".?" })
  search(("a"):rep(220), "^" .. pick { "", "(a)", "()" } .. pick { "a?", "b?", "()a" }:rep(194 + random(8)))
  check("find", text .. text, text:sub(-random(600)), random(9), true)
  check("gsub", "xyx", "x", text)
  check("gsub", "xyx", "x", { x = text })
  check("format", pick { "%s|%s", "%q%d", "%-9s", "%.9s", text }, text, 1)
  check(pick { "upper", "lower", "reverse" }, text)
  check("sub", text, random(4), -random(4))
  check("rep", text, random(3), optional(long_text()))
  local format = pick { "z", "s", "s2", "c70000" }
  check("pack", format .. "b", text, 1)
  check("unpack", pick { "z", "c" .. #text - 1 } .. "b", text .. pick { "", "\0x" })
  check_utf8("len", text)
  check_utf8("offset", text, random(2 * #text) - #text)
end

local function number()
  local kind = random(6)
  if kind == 1 then return bits() >> random(64) - 1 end
  if kind == 2 then return random(2000) - 1000 end
  if kind == 3 then return (random(20000) - 10000) / pick { 2, 8, 10, 1000, 1024, 1e7 } end
  if kind == 4 then return (bits() >> 11) * 2.0 ^ (random(200) - 150) end
  if kind == 5 then return (bits() >> 11) * 2.0 ^ (random(2100) - 1130) end
  return pick { 0, 0.0, -0.0, 1 / 0, -1 / 0, 0.5, 9.5, 99999.95, 0.0001, 1e15, 1e22, 5e-324, math.mininteger, "12" }
end

local function formats()
  local spec = "%" .. several({ "-", "+", " ", "#", "0" }, random(3) - 1) .. pick { "", "", random(30), random(120) }
    .. pick { "", "", ".", "." .. random(4) - 1, "." .. random(20), "." .. random(120) }
  check("format", spec .. pick(words "d i u o x X f f e E g g G a A"), number())
  check("format", "<" .. spec .. pick(words "s s c q F l % \0 ."), pick { several(letters, 8), 65, 2.5, true })
  check("format", "%q", pick { number(), several({ "\0", "1", "\r", "\n", '"', "\\", "\127", "\200" }, 6) })
end

local function slices()
  local text = several(letters, 12)
  check("sub", text, position(), optional(position()))
  check("byte", text, optional(position()), optional(position()))
  check("rep", text, random(12) - 2, optional(several(letters, 2)))
end

local fields = words "b B h H i I3 i7 l J i9 I16 f d s1 s z c2 c0 x < > = ! !2 !4 Xi4 Xh X i0 c r"
local function packing()
  local format, values = several(fields, 4), {}
  for i = 1, random(5) do values[i] = pick { random(300) - 150, random(100), number(), several(letters, 3) } end
  check("pack", format, table.unpack(values))
  check("packsize", format)
  check("unpack", format, several({ "\0", "\0\0\0\0", "\1", "\127", "\255\255\255" }, 16), optional(position()))
end

local characters = { "a", "abcdefgh", "\u{e9}", "\u{20ac}", "\u{1f600}", "\u{7ff}", "\u{800}", "\u{10ffff}" }
local broken = words "a \u{e9} \u{d800} \u{110000} \u{7fffffff} \x80 \xc0\x80 \xe0\x9f\xbf \xf0\x8f\xbf\xbf \xe2\x82 \xfe"
local function all_codes(...)
  local found = {}
  for at, code in utf8.codes(...) do found[#found + 1] = at .. ":" .. code end
  return table.concat(found, "|")
end

local function unicode()
  local text, is_lax = several(pick { characters, broken }, 8), random(2) == 1
  check_utf8("len", text, optional(position()), optional(position()), is_lax)
  check_utf8("codepoint", text, optional(position()), optional(position()), is_lax)
  check_utf8("offset", text, position(), optional(position()))
  check_utf8("char", bits() >> 31 + random(33), (1 << random(31)) - random(2) + 1)
  try("utf8.codes", all_codes, text, is_lax)
end

for round = 1, rounds do
  patterns()
  patterns()
  formats()
  slices()
  packing()
  unicode()
  if round % 200 == 0 then long_inputs() end
end
