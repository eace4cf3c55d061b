local iterator = ("abc"):gmatch(".")
print(iterator()) --> a
debug.setupvalue(iterator, 1, "")
print(select("#", iterator())) --> 0
