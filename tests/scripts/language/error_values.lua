local token = {}
print(select(2, pcall(error, token)) == token) --> true
print(pcall(error)) --> false	nil
print(pcall(function() error(42) end)) --> false	42
print(pcall(function() error(false) end)) --> false	false
print(pcall(pcall, error, "nested", 0)) --> true	false	nested
print(pcall(function(...) return ... end, 1, nil, 3)) --> true	1	nil	3
print(pcall(nil)) --> false	attempt to call a nil value
print(pcall(function() error(select(2, pcall(error, "rethrown")), 0) end)) --> false	rethrown

print(assert(1, "message", 3)) --> 1	message	3
print(pcall(assert, false)) --> false	assertion failed!
print(pcall(assert, nil, "no position is added")) --> false	no position is added
print(select(2, pcall(assert, false, token)) == token) --> true
