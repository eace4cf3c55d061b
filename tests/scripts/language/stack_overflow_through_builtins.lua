-- skip: stress
local function overflows(f) local ok, err = pcall(f) return not ok and err:find("stack overflow") ~= nil end

local function through_gsub() return (("x"):gsub(".", through_gsub)) end
local function through_sort() table.sort({ 1, 2 }, through_sort) end
local function through_wrap() return coroutine.wrap(through_wrap)() end
local function through_pcall() error(select(2, pcall(through_pcall)), 0) end
local function through_tostring() return tostring(setmetatable({}, { __tostring = through_tostring })) end
print(overflows(through_gsub), overflows(through_sort), overflows(through_wrap)) --> true	true	true
print(overflows(through_pcall), overflows(through_tostring)) --> true	true

local recursive = setmetatable({}, { __index = function(t, key) return t[key] end })
print(overflows(function() return recursive.x end)) --> true
