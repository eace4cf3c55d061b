-- Penlight fills a template, parses the XML that comes out, and reads Lua with its lexer.
local template, xml, lexer = require "pl.template", require "pl.xml", require "pl.lexer"
local List, Map, stringx, tablex = require "pl.List", require "pl.Map", require "pl.stringx", require "pl.tablex"

local page = [[
<orders>
# for _, order in ipairs(orders) do
  <order id="$(order.id)"><buyer>$(order.buyer)</buyer>
#   for line = 1, order.id % 4 + 1 do
    <line number="$(line)">$(order.id * line % 97) &amp; more</line>
#   end
  </order>
# end
</orders>]]
local orders = List.range(1, 1500):map(function(id) return { id = id, buyer = stringx.title("buyer number " .. id % 31) } end)
local file <close> = assert(io.open(assert(package.searchpath("pl.tablex", package.path))))
local source = file:read "a"

local size = 0
for _ = 1, 12 do
  local document = xml.parse(template.substitute(page, { orders = orders, ipairs = ipairs }), false, true)
  local buyers = List(document:get_elements_with_name "buyer"):map(function(buyer) return buyer:get_text() end)
  size = size + #tostring(document) + Map(tablex.count_map(buyers)):len() + #tablex.deepcopy(orders)
  for kind, token in lexer.lua(source) do
    if kind == "iden" then size = size + #stringx.split(token, "_") end
  end
end
print(size)
