-- Each kind of list has its own way of comparing. All must agree with `<`.
math.randomseed(1)
local random = math.random
local edges = { 0, -0.0, 1 << 53, (1 << 53) + 1, 2.0 ^ 53, math.huge, -math.huge, math.maxinteger, math.mininteger }
local wrapper = { __lt = function(a, b) return a[1] < b[1] end }
local kinds = {
  function() return random(0) end,
  function() return random() - 0.5 end,
  function() return random(2) == 1 and random(-9, 9) or random(-90, 90) / 7 end,
  function() return edges[random(#edges)] end,
  function() return ("a\0\255"):sub(random(3), random(3)):rep(random(6)) end,
  function() return ("shared/"):rep(random(20) == 1 and random(5) or 6) .. random(99) end,
  function() return setmetatable({ random(30) }, wrapper) end,
}
for _, make in ipairs(kinds) do
  for _, length in ipairs({ 2, 3, 5, 16, 17, 150 }) do
    local t, counts = {}, {}
    for i = 1, length do
      t[i] = make()
      counts[t[i]] = (counts[t[i]] or 0) + 1
    end
    table.sort(t)
    for i = 1, length do
      counts[t[i]] = counts[t[i]] - 1
      assert(counts[t[i]] >= 0 and not (i > 1 and t[i] < t[i - 1]))
    end
  end
end
