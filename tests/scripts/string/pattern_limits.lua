local text = ("a"):rep(300)
print(#text:match(("a?"):rep(199))) --> 199
print(pcall(string.match, text, ("a?"):rep(200))) --> false	pattern too complex
print(text:find(("b?"):rep(5000) .. "a")) --> 1	1
print(select("#", text:match(("(a)"):rep(32)))) --> 32
print(pcall(string.match, text, ("(a)"):rep(33))) --> false	too many captures
