-- varies
local path = os.tmpname()
local function visible_after(mode, text)
  local file <close> = io.open(path, "w")
  file:setvbuf(mode)
  file:write(text)
  return #io.lines(path, "a")()
end
print(visible_after("no", "ab"), visible_after("line", "ab"), visible_after("line", "a\n"), visible_after("full", "a\n")) --> 2	0	2	0

io.open(path, "w"):write("flushed by the collector")
collectgarbage()
print(io.lines(path)()) --> flushed by the collector
os.remove(path)
