local function classify(text, at)
  local char = text:sub(at, at)
  return char >= "a" and char <= "z" and "lower" or char < "\128" and "plain" or "high"
end
local function three(text, at) local a, b, c = text:byte(at, at + 2) return a, b, c end
local function round_trip(byte) return string.char(byte):byte() end
local shared, counts = ("az{\200"):rep(60) .. "" .. "a" .. "b", { lower = 0, plain = 0, high = 0 }
shared = shared .. "c"
for i = 1, 2000 do
  local kind = classify(shared, i % (i < 1000 and 240 or 260) + 1)
  counts[kind] = counts[kind] + round_trip(i % 256) + (three(shared, i % 250 + 1) or 0)
end
print(counts.lower, counts.plain, counts.high) --> 251444	124096	137188
print(classify("a", 0), classify("a", -1), classify("", 1), pcall(round_trip, 256)) --> plain	lower	plain	false	single_bytes_leave_range.lua:6: bad argument #1 to 'char' (value out of range)
print(three("abc", 1)) --> 97	98	99
print(three("abc", 2)) --> 98	99	nil
print(three("abc", -3)) --> 97	98	99
