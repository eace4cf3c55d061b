local store = { known = "kept elsewhere" }
setmetatable(package.loaded, {
  __index = function(_, name) return store[name] end,
  __newindex = function(_, name, module) store[name] = module end,
})
setmetatable(package.preload, { __index = function(_, name) return function() return name == "made" and 1 or nil end end })
print(require "known") --> kept elsewhere
print(require "made", store.made, rawget(package.loaded, "made")) --> 1	1	nil
print(require "empty", store.empty) --> true	true
