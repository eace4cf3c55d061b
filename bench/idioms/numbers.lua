return {
  { "globals", function()
    return load [[
      total, count = 0, 0
      function bump(n) count = count + 1; return n % 7 end
      i = 0
      while i < 1500000 do i = i + 1; total = total + bump(i) + math.floor(i / 3) end
      return total + count]]()
  end },
  { "many globals", function()
    for i = 1, 300 do _G["global" .. i] = i end
    return load [[
      for i = 1, 2000000 do global7 = global200 + i; global9 = global7 - global299 end
      return global9]]()
  end },
  { "hashing", function()
    local hash = 0xcbf29ce484222325
    for i = 1, 2000000 do
      hash = (hash ~ i & 0xff) * 0x100000001b3
      hash = hash << 13 | hash >> 51
    end
    return hash
  end },
  { "shifts of any length", function()
    local n = 0
    for i = 1, 2000000 do n = n ~ (1 << i % 70) ~ (i >> i % 9 - 4) end
    return n
  end },
  { "bits by float arithmetic", function()
    local n = 0
    for i = 1, 60000 do
      for bit = 0, 15 do n = n + math.floor(i / 2 ^ bit) % 2 end
    end
    return n
  end },
  { "float remainders", function()
    local seed = 42.0
    for _ = 1, 1500000 do seed = (seed * 3877 + 29573) % 139968 + math.fmod(seed, 2) end
    return seed
  end },
  { "integers and floats mixed", function()
    local values, n = { 1, 2.5, 3, 4.5, 5 }, 0
    for i = 1, 1000000 do
      local value = values[i % 5 + 1]
      n = math.max(0, math.min(n + value * 2, 1000, i)) + math.abs(value - 3)
    end
    return n
  end },
  { "loops with float bounds", function()
    local n = 0
    for i = 2, 70000 do
      for divisor = 2, math.sqrt(i) do if i % divisor == 0 then n = n + 1; break end end
      for x = 0, 1, 0.125 do n = n + x end
      for j = 1, math.huge do if j > 3 then break end end
    end
    return n
  end },
  { "random numbers", function()
    local n = 0
    for _ = 1, 700000 do
      if math.random() < 2 and math.random(10) <= 10 and math.random(5, 9) > 4 then n = n + 1 end
    end
    return n
  end },
  { "trigonometry", function()
    local n = 0
    for i = 1, 300000 do n = n + math.sin(i) * math.cos(i) + math.atan(i, 3) + math.exp(-i % 3) + math.log(i) + i ^ 0.5 end
    return math.floor(n)
  end },
  { "kinds of number", function()
    local n = 0
    for i = 1, 500000 do
      local whole = math.modf(i / 4)
      if math.type(whole) == "float" then n = n + math.tointeger(whole) else n = n + tonumber(whole) end
    end
    return n
  end },
  { "strings as numbers", function()
    local fields, n = { "12", "7.5", "0x10" }, 0
    for i = 1, 500000 do n = n + fields[i % 3 + 1] * 2 end
    return n
  end },
  { "collatz", function()
    local n = 0
    for start = 1, 25000 do
      local x = start
      while x ~= 1 do x, n = x % 2 == 0 and x / 2 or 3 * x + 1, n + 1 end
    end
    return n
  end },
  { "state machine by goto", function()
    local i, n = 0, 0
    goto even
    ::odd:: i, n = i + 1, n + 3
    if i % 5 == 0 then goto skip end
    ::even:: i, n = i + 1, n + 1
    if i > 4000000 then return n end
    if i % 3 == 0 then goto odd end
    ::skip:: i = i + 1
    goto even
  end },
  { "a loop in a very long chunk", function()
    local source = ("data[#data + 1] = { id = #data, name = 'x' }\n"):rep(1500)
    return load("local data = {}\n" .. source .. [[
      local n = 0
      for _ = 1, 3000 do for i = 1, #data do n = n + data[i].id end end
      return n]])()
  end },
  { "a long chain of cases", function()
    local cases = {}
    for i = 0, 199 do cases[i + 1] = ("if op == %d then a = (a + b * %d) %% 65521; b = b ~ a"):format(i, i) end
    return load("local a, b = 1, 2 for i = 1, 150000 do local op = i * i // 997 % 200 "
      .. table.concat(cases, " else") .. " end end return a")()
  end },
}
