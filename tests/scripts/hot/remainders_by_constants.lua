local function remainders(x) return x % 7, x % 4.0, x % 2147483647 end
local sum = 0
for i = 1, 1000 do
  local a, b, c = remainders(i * 1234567.0)
  sum = sum + a + b + c
end
print(sum) --> 617900788003.0
for _, x in ipairs { -0.0, -8.0, 7.25, 5e-324, 2 ^ 53 - 1, 2 ^ 53 + 2, 1e300, 2147483647.0 * 4194303 - 1 } do
  io.write(("%.17g %.17g %.17g; "):format(remainders(x)))
end
print() --> -0 -0 -0; 6 -0 2147483639; 0.25 3.25 7.25; 4.9406564584124654e-324 4.9406564584124654e-324 4.9406564584124654e-324; 3 3 4194303; 6 2 4194306; 1 0 260391960; 0 0 2147483646; 
