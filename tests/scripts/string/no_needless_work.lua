-- Each of these takes minutes if it tries every start or every turn.
local text = ("a"):rep(300000)
print(text:find(".-b"), text:find("(a*)b"), text:find(".*%d")) --> nil	nil	nil
print(#(""):rep(1e15)) --> 0
