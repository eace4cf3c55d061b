local subject, pattern, replacement, start, most = ...
local results, count = {}, 0

local function note(...)
  local values = table.pack(...)
  table.move(values, 1, values.n, count + 1, results)
  count = count + values.n
  return ...
end

note(pcall(string.find, subject, pattern, start))
note(pcall(string.find, subject, pattern, start, true))
note(pcall(string.match, subject, pattern, start))
note(pcall(string.gsub, subject, pattern, replacement, most))
note(pcall(string.gsub, subject, pattern, { a = replacement, b = false, [1] = 2.5, [""] = {} }, most))
note(pcall(string.gsub, subject, pattern, function(first, ...) return count < 99 and note(..., first) end, most))
note(pcall(function()
  local next_match = string.gmatch(subject, pattern, start)
  for _ = 1, 20 do
    if not note(next_match()) then break end
  end
end))
return table.unpack(results, 1, count)
