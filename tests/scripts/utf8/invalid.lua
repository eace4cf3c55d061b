for _, bytes in ipairs { "\xc0\x80", "\xe0\x9f\xbf", "\xe2\x82", "\u{d800}", "\u{110000}", "\xfe" } do
  local text = "abcdefghi" .. bytes
  print(select(2, utf8.len(text)), (utf8.len(text, 1, -1, true)))
end
--> 10	nil
--> 10	nil
--> 10	nil
--> 10	10
--> 10	10
--> 10	nil
print(pcall(utf8.codes("a\x80"), "a\x80", 0)) --> false	invalid UTF-8 code
print(utf8.codes("")(("\x80"):rep(3000) .. "a", 1)) --> 3001	97
