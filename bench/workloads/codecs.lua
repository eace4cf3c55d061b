-- Records to JSON and CSV and back: recursive descent, escapes, `..` in loops, pcall and error.
local ROUNDS = math.ceil(22 * tonumber((...) or 1))

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n" }
local unescapes = { ['"'] = '"', ["\\"] = "\\", n = "\n" }

local function encode(value)
  local kind = type(value)
  if kind == "string" then return '"' .. value:gsub('[%c"\\]', escapes) .. '"' end
  if kind ~= "table" then return tostring(value) end
  local parts = {}
  if value[1] ~= nil or next(value) == nil then
    for i, item in ipairs(value) do parts[i] = encode(item) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key in pairs(value) do parts[#parts + 1] = key end
  table.sort(parts)
  for i, key in ipairs(parts) do parts[i] = encode(key) .. ": " .. encode(value[key]) end
  return "{" .. table.concat(parts, ", ") .. "}"
end

local decode
local function skip(text, at) return text:find("%S", at) or #text + 1 end
local function fail(at, what) error(string.format("%s at %d", what, at)) end

local readers = {}
readers['"'] = function(text, at)
  local result = ""
  while true do
    at = at + 1
    local char = text:sub(at, at)
    if char == '"' then return result, at + 1 end
    if char == "" then fail(at, "unfinished string") end
    if char == "\\" then
      at = at + 1
      char = unescapes[text:sub(at, at)]
    end
    result = result .. char
  end
end
local function read_members(text, at, closer, read)
  local result = {}
  at = skip(text, at + 1)
  while text:sub(at, at) ~= closer do
    at = skip(text, read(result, at))
    if text:byte(at) == 44 then at = skip(text, at + 1) end
  end
  return result, at + 1
end
readers["["] = function(text, start)
  return read_members(text, start, "]", function(list, at)
    list[#list + 1], at = decode(text, at)
    return at
  end)
end
readers["{"] = function(text, start)
  return read_members(text, start, "}", function(object, at)
    local key, after = decode(text, at)
    object[key], at = decode(text, skip(text, after + 1))
    return at
  end)
end
function decode(text, at)
  local reader = readers[text:sub(at, at)]
  if reader then return reader(text, at) end
  local word = text:match("^[%w.+-]+", at) or fail(at, "no value")
  if word == "true" or word == "false" then return word == "true", at + #word end
  return tonumber(word) or fail(at, "bad number"), at + #word
end

local function to_csv(rows)
  local text = ""
  for _, row in ipairs(rows) do
    text = text .. row.id .. "," .. string.format("%.2f", row.price) .. ',"' .. row.name:gsub('"', '""') .. '"\n'
  end
  return text
end

local function from_csv(text)
  local rows = {}
  for line in text:gmatch "[^\n]+" do
    local id, price, name = line:match '^(%d+),([^,]*),"(.*)"$'
    table.insert(rows, { id = tonumber(id), price = tonumber(price), name = (name:gsub('""', '"')) })
  end
  return rows
end

local rows = {}
for i = 1, 1000 do
  rows[i] = {
    id = i, price = i % 97 + 0.25, name = ('item "%d" of lot %x'):format(i, i * 31), active = i % 3 == 0,
    note = "line one\nline " .. i, sizes = { i % 5, i % 7, i % 11 }, owner = { name = "user" .. i % 50, roles = {} },
  }
end

local checksum = 0
for round = 1, ROUNDS do
  local text = encode(rows)
  rows = decode(text, 1)
  for cut = 1, 200 do
    if not pcall(decode, text:sub(1, cut + round), 1) then checksum = checksum + 1 end
  end
  for _, row in ipairs(from_csv(to_csv(rows))) do checksum = (checksum * 31 + row.id + #row.name) % 1000000007 end
  checksum = checksum + #text
end
print(string.format("codecs %d", checksum))
