local c = require "probe"
local pieces = coroutine.wrap(function() return (c.buffer(200, coroutine.yield)) end)
local text = pieces()
while not text do text = pieces("!") end
assert(text == ("clmstr!a::b::xy"):rep(200))
