print(("%d|%5d|%-5d|%05d|%+.3i|% d|%.0d|"):format(math.mininteger, 42, 42, -42, 7, 7.0, 0)) --> -9223372036854775808|   42|42   |-0042|+007| 7||
print(("%x|%#X|%#o|%#06x|%u"):format(-1, 255, 8, 10, -1)) --> ffffffffffffffff|0XFF|010|0x000a|18446744073709551615
print(("%s|%5s|%-5s|%.2s|%3c|%%|%p"):format(nil, "ab", 1.5, "abc", 65, 1)) --> nil|   ab|1.5  |ab|  A|%|(null)
print(("%q %q %q %q %q"):format("\0\r1\"\\", 0.1, math.mininteger, 1 / 0, false)) --> "\0\0131\"\\" 0x1.999999999999ap-4 0x8000000000000000 1e9999 false
print(("%6s"):format(setmetatable({}, { __tostring = function() return "obj" end }))) -->    obj
for _, format in ipairs { "%100d", "%#d", "%y", "%5q", "%5s", "%d", "%s%s", "%" .. ("0"):rep(21) .. "d" } do
  print(select(2, pcall(string.format, format, format:find("[0#]") and 1 or "a\0")))
end
--> invalid conversion specification: '%100d'
--> invalid conversion specification: '%#d'
--> invalid conversion '%y' to 'format'
--> specifier '%q' cannot have modifiers
--> bad argument #2 to 'string.format' (string contains zeros)
--> bad argument #2 to 'string.format' (number expected, got string)
--> bad argument #3 to 'string.format' (no value)
--> invalid format (too long)
