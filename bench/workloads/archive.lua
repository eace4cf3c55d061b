-- Needs Lua 5.4. Compresses text by LZW, expands it, and checks it: integer and bit operations, bytes, goto.
local ROUNDS = math.ceil(4 * tonumber((...) or 1))

local crc_of = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do crc = crc >> 1 ~ 0xedb88320 & -(crc & 1) end
  crc_of[byte] = crc
end

local function crc32(text)
  local crc = 0xffffffff
  for i = 1, #text do crc = crc >> 8 ~ crc_of[(crc ~ text:byte(i)) & 0xff] end
  return crc ~ 0xffffffff
end

local function rotate(word, by) return (word << by | word >> 32 - by) & 0xffffffff end

local function digest(text)
  local a, b, c, d = 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574
  for at = 1, #text - 15, 16 do
    local words = { string.unpack("<I4I4I4I4", text, at) }
    for round = 0, 19 do
      a = a + b + words[round % 4 + 1] & 0xffffffff; d = rotate(d ~ a, 16)
      c = c + d & 0xffffffff; b = rotate(b ~ c, 7 + round % 5)
    end
  end
  return a ~ b ~ c ~ d
end

local function compress(text)
  local codes, count, bytes, pending, bits, prefix = {}, 256, {}, 0, 0, text:byte(1)
  local function put(code)
    pending, bits = pending << 14 | code, bits + 14
    while bits >= 8 do
      bits = bits - 8
      bytes[#bytes + 1] = string.char(pending >> bits & 0xff)
    end
  end
  for i = 2, #text do
    local byte = text:byte(i)
    local key = prefix << 8 | byte
    if codes[key] then
      prefix = codes[key]
      goto continue
    end
    put(prefix)
    if count < 1 << 14 then codes[key], count = count, count + 1 end
    prefix = byte
    ::continue::
  end
  put(prefix)
  if bits > 0 then bytes[#bytes + 1] = string.char(pending << 8 - bits & 0xff) end
  return table.concat(bytes)
end

local function expand(packed)
  local phrases, parts, pending, bits, previous = {}, {}, 0, 0, nil
  for byte = 0, 255 do phrases[byte] = string.char(byte) end
  for i = 1, #packed do
    pending, bits = pending << 8 | packed:byte(i), bits + 8
    if bits >= 14 then
      bits = bits - 14
      local phrase = phrases[pending >> bits & 0x3fff] or previous .. previous:sub(1, 1)
      if previous and #phrases < 0x3fff then phrases[#phrases + 1] = previous .. phrase:sub(1, 1) end
      parts[#parts + 1], previous = phrase, phrase
    end
  end
  return table.concat(parts)
end

local state, words, checksum = 88172645463325252, {}, 0
for _ = 1, ROUNDS do
  for i = 1, 60000 do
    state = state ~ state << 13; state = state ~ state >> 7; state = state ~ state << 17
    words[i] = ("%x"):format((state >> 8) % 700 * 2654435761 // (1 + (state & 3) * 4096))
  end
  local text = table.concat(words, " ")
  local packed = compress(text)
  assert(crc32(expand(packed)) == crc32(text))
  checksum = checksum ~ digest(text) + #packed
end
print(string.format("archive %d", checksum))
