local log = {}
local watched = setmetatable({ present = false, 1, nil, 3 }, {
  __newindex = function(t, key, value)
    log[#log + 1] = key .. "=" .. tostring(value)
    rawset(t, key, value)
  end,
})
watched.present, watched[1] = 1, 10
watched.new = 1
watched.new = 2
watched[2] = "hole"
watched[4] = "append"
watched.new = nil
watched.new = 3
watched.absent = nil
print(table.concat(log, " ")) --> new=1 2=hole 4=append new=3 absent=nil

local store = {}
local proxy = setmetatable({}, { __newindex = setmetatable({}, { __newindex = store }) })
proxy.x, proxy[1] = "field", "item"
print(next(proxy), store.x, store[1]) --> nil	field	item

local any_key = setmetatable({}, { __newindex = function(_, key) print("key", key ~= key or key) end })
any_key[nil] = 1 --> key	nil
any_key[0 / 0] = 1 --> key	true

local loop = {}
setmetatable(loop, { __newindex = loop })
print(pcall(load("(...).x = 1", "=t"), loop)) --> false	t:1: '__newindex' chain too long; possible loop
