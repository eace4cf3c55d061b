return function(n, f, ...)
  for _ = 1, n do end
  return (f(...))
end
