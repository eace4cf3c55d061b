-- Runs the source with only those functions whose results the manual defines, and returns what it has printed.
local source, must_run = ...
local printed, count = {}, 0
local gsub, type, select, rawget, pcall = string.gsub, type, select, rawget, pcall

local function note(...)
  for index = 1, select("#", ...) do
    local value = select(index, ...)
    if type(value) == "string" then value = gsub(gsub(value, "0x%x+", "0x"), "%-nan", "nan") end
    count = count + 1
    printed[count] = value
  end
end

local function only(library, names)
  local kept = {}
  for name in names:gmatch "%S+" do kept[name] = library[name] end
  return kept
end

local globals = only(_G, "assert error ipairs rawequal rawget rawset select tonumber tostring type xpcall")
local chunk, message = load(source, "=input", "t", globals)
if not (chunk and must_run) then return message end

globals.print, globals.coroutine = note, only(coroutine, "close create resume running status wrap yield")
globals.math = only(math, "abs floor huge maxinteger mininteger tointeger type")
globals.table = only(table, "pack")
globals.string = only(string, "byte char len lower reverse sub upper")

-- Errors are noted, so that none that may differ goes unseen.
local function note_failure(is_done, ...)
  if not is_done then note(...) end
  return is_done, ...
end
function globals.pcall(...) return note_failure(pcall(...)) end

function globals.setmetatable(object, metatable)
  if type(metatable) == "table" and (rawget(metatable, "__gc") or rawget(metatable, "__mode")) then return object end
  return setmetatable(object, metatable)
end

getmetatable("").__index = globals.string
note(coroutine.resume(coroutine.create(chunk), 1, "two"))
getmetatable("").__index = string
return table.unpack(printed, 1, count)
