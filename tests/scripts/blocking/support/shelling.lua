local scratch

return function(text)
  scratch = text
  os.execute("sleep 0.002")
  return scratch
end
