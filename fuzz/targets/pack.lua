local format = ...

local function join(first, ...)
  local rest = table.pack(...)
  return table.unpack(table.move(rest, 1, rest.n, first.n + 1, first), 1, first.n + rest.n)
end

local has_size, size = pcall(string.packsize, format)
local is_packed, packed = pcall(string.pack, ...)
assert(not (has_size and is_packed) or #packed == size)
local read_back = table.pack(has_size, size, is_packed, packed, pcall(string.unpack, format, packed))
return join(read_back, pcall(string.unpack, ...))
