local function whoami()
  local info = debug.getinfo(1, "nt")
  print(info.namewhat, info.name, info.istailcall)
end

whoami() --> local	whoami	false
global = whoami
global() --> global	global	false
local object = setmetatable({ field = whoami }, { __add = whoami, __close = whoami })
object.field() --> field	field	false
object:field() --> method	field	false
local _ = object + 1 --> metamethod	add	false
for _ in whoami do end --> for iterator	for iterator	false
do local _ <close> = object end --> metamethod	close	false
pcall(whoami) --> 	nil	false
local function tail() return whoami() end
tail() --> 	nil	true
