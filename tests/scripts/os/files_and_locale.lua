local path, other = os.tmpname(), os.tmpname()
print(path ~= other, os.rename(path, other), os.rename(path, other)) --> true	true	nil	No such file or directory	2
print(os.remove(other), os.remove("no/such/file")) --> true	nil	no/such/file: No such file or directory	2
print(os.getenv("NO_SUCH_VARIABLE"), os.getenv(""), os.getenv("PATH\0ignored") == os.getenv("PATH")) --> nil	nil	true
print(os.setlocale(), os.setlocale("C", "time"), os.setlocale("no_SUCH")) --> C	C	nil
print(pcall(os.setlocale, "C", "colour")) --> false	bad argument #2 to 'os.setlocale' (invalid option 'colour')
