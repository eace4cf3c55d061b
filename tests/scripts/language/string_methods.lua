function string.shout(s) return s:upper() .. "!" end
local word = "hey"
print(word:shout(), word.len == string.len, word.missing, word[1]) --> HEY!	true	nil	nil

getmetatable("").__index = function(s, key)
  if type(key) == "number" then return string.sub(s, key, key) end
  return string[key]
end
print(word[2], word:rep(2)) --> e	heyhey
print(pcall(load("local s = ... s.x = 1", "=t"), word)) --> false	t:1: attempt to index a string value (local 's')
