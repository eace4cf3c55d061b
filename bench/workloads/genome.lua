-- Makes a DNA sequence, counts its fragments, and rewrites it: substrings as keys, and long strings.
local LENGTH = math.ceil(700000 * tonumber((...) or 1))

local seed = 42
local function random()
  seed = (seed * 3877 + 29573) % 139968
  return seed / 139968
end

local bases = { { "a", 0.3 }, { "c", 0.5 }, { "g", 0.7 }, { "t", 1 } }
local lines = {}
for _ = 1, LENGTH / 70 do
  local line = ""
  for _ = 1, 70 do
    local drawn = random()
    for _, base in ipairs(bases) do
      if drawn < base[2] then line = line .. base[1]; break end
    end
  end
  lines[#lines + 1] = line
end
local sequence = table.concat(lines, "\n"):gsub("\n", ""):upper()

local checksum = 0
for _, size in ipairs { 1, 2, 3, 4, 6, 12, 18 } do
  local counts, fragments = {}, {}
  for i = 1, #sequence - size + 1 do
    local fragment = sequence:sub(i, i + size - 1)
    counts[fragment] = (counts[fragment] or 0) + 1
  end
  for fragment, count in pairs(counts) do
    if count > 20 then table.insert(fragments, fragment) end
  end
  table.sort(fragments, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  checksum = checksum * 3 + #fragments + (counts[fragments[1] or ""] or 0)
end

local complement = sequence:reverse():gsub(".", { A = "T", C = "G", G = "C", T = "A" })
for _, motif in ipairs { "AGG[CT]AAA", "[AC]GGGTA", "T+ACC" } do
  for _ in complement:gmatch(motif) do checksum = checksum + 1 end
end
print(string.format("genome %d", checksum))
