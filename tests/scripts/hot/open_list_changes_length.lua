-- A call that has always given one value gives none, then three, to each kind of instruction that takes a list.
local count = 1
local source = { 7, 8, 9 }
local function give() return table.unpack(source, 1, count) end
local function length(...) return select("#", ...) end
local function pass(...) return length(0, ...) end

local total = 0
for i = 1, 900 do
  if i % 300 == 0 then count = ({ 0, 3, 20 })[i // 300] end
  total = total + length(give()) + #{ 1, table.unpack(source, 1, math.min(count, 3)) } + pass(give())
  total = total + (give() or 100)
end
print(total) --> 39640
