-- Runs the scripts that are named after the corpus folder, and keeps the arguments of string functions as inputs.
local folder, count = arg[1], 0
local pack, concat = string.pack, table.concat

local function field(value)
  if math.type(value) then return math.type(value) == "integer" and pack("<Bj", 2, value) or pack("<Bn", 3, value) end
  return type(value) == "string" and value or value == nil and "\1" or value and "\1\1" or "\1\0"
end

local function record(name, target, arrange)
  local original, seen, room = string[name], {}, 400
  string[name] = function(...)
    local values = arrange(...)
    for index = 1, values.n do values[index] = field(values[index]) end
    local input = concat(values, "\31")
    if #input < 200 and room > 0 and not seen[input] then
      seen[input], room, count = true, room - 1, count + 1
      local file <close> = assert(io.open(folder .. "/" .. target .. "/seed-" .. count, "wb"))
      file:write(input)
    end
    return original(...)
  end
end

for _, name in ipairs { "find", "match", "gmatch" } do
  record(name, "patterns", function(subject, pattern, start) return table.pack(subject, pattern, "%0", start) end)
end
record("gsub", "patterns", function(subject, pattern, new, most) return table.pack(subject, pattern, new, 1, most) end)
record("format", "format", table.pack)
for _, name in ipairs { "pack", "packsize", "unpack" } do record(name, "pack", table.pack) end

print = function() end
for index = 2, #arg do pcall(dofile, arg[index]) end
