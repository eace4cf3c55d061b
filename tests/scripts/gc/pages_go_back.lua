-- varies
-- skip: stress
local function resident_mib()
  local status <close> = io.open("/proc/self/status")
  return status and status:read("a"):match("RssAnon:%s*(%d+)") / 1024
end

-- Cells, slabs and runs, of which one in a thousand stays alive.
local all, kept, text = {}, {}, ("x"):rep(3000)
for i = 1, 1e4 do
  all[i] = { text:upper(), { [i] = i } }
  if i % 1000 == 0 then kept[i] = all[i] end
end
local peak = resident_mib()
all = nil
collectgarbage()
-- The sanitizer's allocator holds on to what is freed.
print(not peak or os.getenv("ASAN_OPTIONS") ~= nil or resident_mib() < peak - 15) --> true
print(#kept[1e4][1], kept[1e4][2][1e4]) --> 3000	10000
