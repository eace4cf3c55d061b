pcall(require, "neap.task")
return function(n) for _ = 1, n do end end
