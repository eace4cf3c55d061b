-- fails:
local _ <close> = setmetatable({}, { __close = print, __gc = print })
io.write("flushed\n") --> flushed
os.exit(false)
