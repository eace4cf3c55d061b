-- Given a file that returns a list of `{name, function}`, prints their names. Given a name too, prints what that returns.
local path, wanted = ...
for _, idiom in ipairs(dofile(path)) do
  if not wanted then print(idiom[1]) elseif idiom[1] == wanted then print(idiom[2]()) end
end
