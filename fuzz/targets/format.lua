local format, value = ...

local copy = assert(load("return " .. string.format("%q", value)))()
assert(copy == value and math.type(copy) == math.type(value) or copy ~= copy and value ~= value)

local is_done, text = pcall(string.format, ...)
if is_done and type(format) == "string" then
  -- Addresses differ, and glibc's `%#g` drops its zeros when rounding carries into the exponent.
  if format:find "%%[-%d]*p" or format:find "#" and text:find "1%.0*[eE]%+" then text = nil end
end
return is_done, text, tostring(value), tonumber(value), tonumber(format)
