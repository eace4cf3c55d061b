-- Every function of `io`, on small and on big files.
local LINES = 20000
local line = '10.2.7.33 [12:04:59] "GET /api/orders/4711?q=lamp&page=2" 200 5120'
local text = (line .. "\n"):rep(LINES)

local paths = setmetatable({}, { __gc = function(paths) for _, path in ipairs(paths) do os.remove(path) end end })
local function create(contents)
  local path = os.tmpname()
  paths[#paths + 1] = path
  assert(io.open(path, "w")):write(contents):close()
  return path
end

local small, big, output = create(line), create(text), create("")
local numbers, words = create(("12345 6.25e3\n"):rep(LINES)), create(("word\n"):rep(LINES))
local log, null, scratch = io.open(big), io.open("/dev/null", "w"), io.open(output, "r+")
local turn = 0
io.output(null)

local function reading(path, format)
  return function()
    local file <close> = io.open(path)
    while file:read(format) do end
  end
end
-- Overwrites in place, since truncating a file would take most of the time.
local function writing(write)
  return function()
    scratch:seek("set")
    write(scratch)
    scratch:flush()
  end
end

return {
  { "flush", function() return null:flush() end },
  { "input and output", function() return io.input(), io.output(null) end },
  { "lines small", function() for _ in io.lines(small) do end end },
  { "lines long", function() for _ in io.lines(big) do end end },
  { "lines long of words", function() for _ in io.lines(words) do end end },
  { "lines long with formats", function() for _ in io.lines(big, 9, "L") do end end },
  { "open and close", function() return io.open(small):close() end },
  { "open missing", function() return io.open("/no/such/file") end },
  { "popen", function() return io.popen(":"):close() end },
  { "read all small", function() local file <close> = io.open(small) return file:read("a") end },
  { "read all long", function() local file <close> = io.open(big) return file:read("a") end },
  { "read blocks", reading(big, 8192) },
  { "read bytes", reading(words, 1) },
  { "read lines", reading(big, "l") },
  { "read lines by default", function() io.input(big) while io.read() do end io.input():close() end },
  { "read numbers", reading(numbers, "n") },
  { "seek", function() return log:seek("cur") end },
  { "seek and read far", function() turn = turn + 1 log:seek("set", turn * 104729 % #text) return log:read(16) end },
  { "seek and read near", function() turn = turn + 1 log:seek("set", turn % 1000) return log:read(16) end },
  { "setvbuf", function() return null:setvbuf("full") end },
  { "tmpfile", function() return io.tmpfile():close() end },
  { "tostring", function() return tostring(log) end },
  { "type", function() return io.type(log) end },
  { "write", function() return io.write("word") end },
  { "write method", function() return null:write(line, "\n") end },
  { "write integer", function() return null:write(1234567) end },
  { "write float", function() return null:write(1234.567) end },
  { "write and flush", function() return null:write(line):flush() end },
  { "write lines", writing(function(file) for _ = 1, LINES do file:write(line, "\n") end end) },
  { "write long", writing(function(file) file:write(text) end) },
  paths = paths,
}
