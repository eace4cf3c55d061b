local function shifts(x, n) return x << n, x >> n end
local function low_byte(x) return x & 0xff end
local hash = 0
for i = 1, 4000 do
  local left, right = shifts(i * 0x9E3779B97F4A7C15, i % 64)
  hash = hash ~ left ~ right + low_byte(i)
end
print(hash) --> 4661351291901618701
print(shifts(-1, 64)) --> 0	0
print(shifts(256, -4)) --> 16	4096
print(shifts(1, math.mininteger)) --> 0	0
print(shifts(8.0, 1.0)) --> 16	4
print(low_byte(511.0), (pcall(low_byte, 0.5)), (pcall(low_byte, 2 ^ 63))) --> 255	false	false
