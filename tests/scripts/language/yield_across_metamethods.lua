-- Every handler yields its name; the operation must finish with the value that it is resumed with.
local meta = {}
local events = "add sub mul div mod pow idiv band bor bxor shl shr unm bnot len concat eq lt le index call"
for event in events:gmatch("%a+") do
  meta["__" .. event] = function() return coroutine.yield(event) end
end
function meta.__newindex(t, key, value) rawset(t, key, value .. coroutine.yield("newindex")) end
local a, b = setmetatable({}, meta), setmetatable({}, meta)

local function drive(f, reply)
  local co = coroutine.create(f)
  local step = table.pack(assert(coroutine.resume(co)))
  while coroutine.status(co) == "suspended" do step = table.pack(assert(coroutine.resume(co, reply(step[2])))) end
  return table.unpack(step, 2, step.n)
end

print(drive(function() return a + 1, 1 - a, a * b, a / 2, a % 2, a ^ 2, a // 2, -a end, string.upper))
--> ADD	SUB	MUL	DIV	MOD	POW	IDIV	UNM
print(drive(function() return a & 1, 1 | a, a ~ b, 1 << a, a >> 1, ~a, #a end, string.upper))
--> BAND	BOR	BXOR	SHL	SHR	BNOT	LEN
print(drive(function() return a.field, a[1], a[b], a() end, string.upper)) --> INDEX	INDEX	INDEX	CALL
print(drive(function() return "<" .. "<" .. a .. "|" .. b .. ">" .. ">" end, string.upper)) --> <<CONCAT
print(drive(function() a.x, a[1] = "x:", "1:" return a.x, a[1] end, string.upper)) --> x:NEWINDEX	1:NEWINDEX
print(drive(function() return b:method("argument") end, function() return function(_, x) return x end end)) --> argument

local function comparisons() return a == b, a ~= b, a < b, a >= b, a > 1, not (a <= b) and "else" or "then" end
print(drive(comparisons, function() return 0 end)) --> true	false	true	true	true	then
print(drive(comparisons, function() return nil end)) --> false	true	false	false	false	else
