-- varies
-- skip: stress
local weak = setmetatable({}, { __mode = "v" })
local function litter(_) local left = {} weak[1] = left end
local function is_gone() collectgarbage() return weak[1] == nil end

-- `left` lies where the outer calls keep room for their links.
litter()
print(select(1, is_gone())) --> true
litter()
print(select(1, select(1, is_gone()))) --> true
litter()
print(select(1, coroutine.wrap(is_gone)())) --> true
