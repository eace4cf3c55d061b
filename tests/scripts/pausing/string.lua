-- A sibling runs during one long call of each function of `string` and `utf8` whose work grows with its input.
-- flags: --slice 200
local task = require "neap.task"

local text = ("a"):rep(150000)
local few = text:sub(1, 12000)
local numbers = { few:byte(1, -1) }
local calls = {
  { "byte", string.byte, few, 1, -1 },
  { "char", string.char, table.unpack(numbers) },
  { "find plain", string.find, text, "b", 1, true },
  { "find long needle", string.find, text, text, 1, true },
  { "find prefix", string.find, text, "bc." },
  { "find class", string.find, few, "%d" },
  { "find long pattern", string.find, "", ("%a"):rep(2000) },
  { "find long set", string.find, "", "[" .. few .. "]" },
  { "format text", string.format, text },
  { "format %s", string.format, "%s", text },
  { "format %.1s", string.format, "%.1s", text },
  { "format %q", string.format, "%q", few },
  { "format many", string.format, ("%d"):rep(500), table.unpack(numbers, 1, 500) },
  { "gmatch", few:gmatch("%d") },
  { "gsub many", string.gsub, few:sub(1, 2000), ".", "b" },
  { "gsub rest", string.gsub, text, "^a", "b" },
  { "gsub template", string.gsub, "a", "a", text },
  { "gsub table", string.gsub, "a", "a", { a = text } },
  { "gsub built-in", string.gsub, few:sub(1, 500), ".", string.upper },
  { "lower", string.lower, text },
  { "match backtracking", string.match, few:sub(1, 14), "^a*a*a*a*a*ab" },
  { "match lazy", string.match, few, "^%a-ab" },
  { "match balanced", string.match, "(" .. few, "^%b()" },
  { "pack many", string.pack, ("b"):rep(2000), table.unpack(numbers, 1, 2000) },
  { "pack string", string.pack, "z", text },
  { "pack padding", string.pack, "c150000", "" },
  { "packsize", string.packsize, ("b"):rep(2000) },
  { "rep", string.rep, "a", 150000 },
  { "reverse", string.reverse, text },
  { "sub", string.sub, text, 2, #text // 2 - 1 },
  { "unpack many", string.unpack, ("b"):rep(2000), few },
  { "unpack string", string.unpack, "z", text .. "\0" },
  { "upper", string.upper, text },
  { "utf8.char", utf8.char, table.unpack(numbers, 1, 4000) },
  { "utf8.codepoint", utf8.codepoint, few, 1, 4000 },
  { "utf8.codes", utf8.codes(""), ("\x80"):rep(12000), 1 },
  { "utf8.len", utf8.len, few },
  { "utf8.offset", utf8.offset, text, 150000 },
}

local turns, is_over = 0, false
task.spawn(function()
  while not is_over do
    turns = turns + 1
    task.yield()
  end
end)

-- Nothing between the two readings of `turns` can be preempted, except the call.
local function check(name, f, ...)
  local before = turns
  f(...)
  if turns == before then print(name .. " did not pause") end
end
for _, call in ipairs(calls) do check(table.unpack(call)) end
check("short sub", string.sub, few, 2) --> short sub did not pause
is_over = true
