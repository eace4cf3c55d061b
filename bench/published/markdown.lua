-- markdown.lua renders a long manual.
setfenv, unpack, table.getn = function() end, table.unpack, rawlen -- It is written for Lua 5.1.
require "markdown" -- It defines a global.

local sections = {}
for number = 1, 220 do
  sections[number] = ([[
## Section @

Some *emphasis*, **strong words**, `code <with> brackets` & a [link](other@.html "title"), in a paragraph that goes on
for a second line, and refers to [a note][note@].

- the first item
- the second, with `code`
    1. a nested one
    2. and _another_

> A quotation, of item @.

    local example = @ + 1

[note@]: notes.html#@
]]):gsub("@", number)
end
print(#markdown(table.concat(sections, "\n")))
