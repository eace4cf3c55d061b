local words = {}
for i = 1, 500 do words[i] = string.char(97 + i % 26):rep(1 + i % 5) .. string.char(97 + i * 7 % 26, 97 + i * 11 % 23) end
local text = table.concat(words, " ")

return {
  { "append a byte", function()
    local s = ""
    for i = 1, 60000 do s = s .. string.char(65 + i % 26) end
    return #s
  end },
  { "append lines to a field", function()
    local page = { body = "" }
    for i = 1, 12000 do page.body = page.body .. "<li>" .. words[i % 500 + 1] .. " " .. i .. "</li>\n" end
    return #page.body
  end },
  { "append to short lines", function()
    local n = 0
    for i = 1, 12000 do
      local line = ""
      for j = 1, 60 do line = line .. ((i + j) % 3 == 0 and "#" or ".") end
      n = n + #line
    end
    return n
  end },
  { "prepend", function()
    local s = ""
    for i = 1, 30000 do s = i % 10 .. s end
    return #s
  end },
  { "eat from the front", function()
    local n = 0
    for _ = 1, 200 do
      local rest = text
      while #rest > 0 do
        local word = rest:match "^%a*"
        n, rest = n + #word, rest:sub(#word + 2)
      end
    end
    return n
  end },
  { "one character at a time", function()
    local n = 0
    for _ = 1, 300 do
      for i = 1, #text do
        local c = text:sub(i, i)
        if c == "a" or c == "e" then n = n + 1 elseif c >= "m" and c <= "z" then n = n + 2 end
      end
    end
    return n
  end },
  { "classify by match", function()
    local n = 0
    for _ = 1, 150 do
      for i = 1, #text do
        if text:sub(i, i):match "%s" then n = n + 1 end
      end
    end
    return n
  end },
  { "byte past the end", function()
    local n = 0
    for _ = 1, 600 do
      for _, word in ipairs(words) do
        local i, byte = 1, word:byte(1)
        while byte do n, i = n + byte, i + 1; byte = word:byte(i) end
      end
    end
    return n
  end },
  { "several bytes", function()
    local n = 0
    for _ = 1, 1000 do
      for i = 1, #text - 3, 3 do
        local a, b, c = text:byte(i, i + 2)
        n = n + #string.char(a ~ 1, b ~ 2, c ~ 3)
      end
    end
    return n
  end },
  { "prefixes and suffixes", function()
    local n = 0
    for _ = 1, 600 do
      for _, word in ipairs(words) do
        if word:sub(-2) == "ab" or word:sub(2):len() > 3 or word:sub(1, -2) == "" then n = n + 1 end
      end
    end
    return n
  end },
  { "coordinates as keys", function()
    local seen, n = {}, 0
    for i = 1, 250000 do
      local key = i % 211 .. "," .. i % 97
      if not seen[key] then seen[key], n = true, n + 1 end
    end
    return n
  end },
  { "format", function()
    local n = 0
    for i = 1, 120000 do n = n + #("%5d %-8s %.2f %x"):format(i, words[i % 500 + 1], i / 7, i) end
    return n
  end },
  { "tostring and tonumber", function()
    local n = 0
    for i = 1, 120000 do n = n + tonumber(tostring(i)) + tonumber(tostring(i / 8)) end
    return n
  end },
  { "template", function()
    local n, values = 0, { name = "Ada", item = "engine", count = 3 }
    for _ = 1, 50000 do
      n = n + #("Dear ${name}, your ${count} ${item}s have shipped."):gsub("%${(%w+)}", values)
      n = n + #("a<b & c>d"):gsub("[<>&]", function(c) return "&#" .. c:byte() .. ";" end)
    end
    return n
  end },
  { "split and trim", function()
    local n = 0
    for _ = 1, 30000 do
      for field in (" alpha , beta,gamma ,  12.5,,last "):gmatch "([^,]*)" do n = n + #field:match "^%s*(.-)%s*$" end
    end
    return n
  end },
  { "anchored find", function()
    local n = 0
    for _ = 1, 500 do
      local at = 1
      while at <= #text do
        local _, last = text:find("^%d+", at)
        if not last then _, last = text:find("^[%a_][%w_]*", at) end
        at, n = (last or at) + 1, n + 1
      end
    end
    return n
  end },
  { "patterns made on the spot", function()
    local n = 0
    for i = 1, 200000 do
      if ("key17 = value"):find("^key" .. i % 3000 .. "%s*=") then n = n + 1 end
    end
    return n
  end },
  { "long keys", function()
    local counts, n = {}, 0
    for i = 1, 300000 do
      local key = text:sub(i % 1000 + 1, i % 1000 + 60)
      counts[key] = (counts[key] or 0) + 1
      if key == counts.last then n = n + 1 end
      counts.last = key
    end
    return n
  end },
  { "upper, reverse and rep", function()
    local n = 0
    for i = 1, 300000 do
      local word = words[i % 500 + 1]
      n = n + #(word:upper() .. word:reverse() .. (" "):rep(12 - #word))
    end
    return n
  end },
  { "buffer", function()
    local n = 0
    for _ = 1, 600 do
      local parts = {}
      for i, word in ipairs(words) do
        parts[#parts + 1] = word
        parts[#parts + 1] = i
      end
      n = n + #table.concat(parts, ",")
    end
    return n
  end },
  { "pack and unpack", function()
    local n = 0
    for i = 1, 200000 do n = n + string.unpack("<I4i2d", string.pack("<I4i2d", i, i % 100, i / 3)) end
    return n
  end },
  { "load small chunks", function()
    local n = 0
    for i = 1, 25000 do n = n + load("local x = ...; return x * " .. i .. " + 1")(2) end
    return n
  end },
}
