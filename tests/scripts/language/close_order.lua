local function resource(name)
  return setmetatable({}, { __close = function(_, err) print("close " .. name, err) end })
end
local function block()
  local a <close> = resource("a")
  local skipped <close> = nil
  local also_skipped <close> = false
  do local inner <close> = resource("inner") end
  local plain, b <close> = 1, resource("b")
  print("body", plain)
end
block()
--> close inner	nil
--> body	1
--> close b	nil
--> close a	nil

local function loops()
  for i = 1, 3 do
    local step <close> = resource("for " .. i)
    if i == 2 then break end
  end
  repeat local r <close> = resource("repeat") until print("condition") or true
  local round = 0
  ::again::
  round = round + 1
  local labelled <close> = resource("goto " .. round)
  if round < 2 then goto again end
end
loops()
--> close for 1	nil
--> close for 2	nil
--> condition
--> close repeat	nil
--> close goto 1	nil
--> close goto 2	nil

-- The handler is looked up when the variable is closed.
do
  local late <close> = resource("original")
  getmetatable(late).__close = function(self) print("replaced", self == late) end --> replaced	true
end
