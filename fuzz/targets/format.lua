local format, value = ...

local copy = assert(load("return " .. string.format("%q", value)))()
assert(copy == value and math.type(copy) == math.type(value) or copy ~= copy and value ~= value)

local is_done, text = pcall(string.format, ...)
-- Addresses differ.
if is_done and type(format) == "string" and format:find("%%[-%d]*p") then text = nil end
return is_done, text, tostring(value), tonumber(value), tonumber(format)
