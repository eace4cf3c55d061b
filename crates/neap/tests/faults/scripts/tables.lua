local list, record, sparse = {}, {}, {}
for index = 1, 20 do
  list[index], record["key" .. index], sparse[index * 7 % 23] = { index, name = "n" .. index }, index, index
end
for index = 1, 20, 2 do record["key" .. index] = nil end
for key, value in pairs(record) do sparse[key] = value + 0.5 end
table.sort(list, function(left, right)
  local held <close> = left[1] == 3 and guard() or nil
  return left[1] % 5 * 100 + left[1] < right[1] % 5 * 100 + right[1]
end)
table.insert(list, 2, table.remove(list))
note(list[2].name, #sparse, next(record))

-- Long enough for an array's growth to be refused.
local long = { string.byte(("x"):rep(200), 1, -1) }
for _ = 1, 5 do table.move(long, 1, #long, #long + 1) end
note(#long, #table.concat(long, ",", 1, 300), table.pack(table.unpack(long, 1, 100)).n)
local words = { "pear", "fig", "apple", "date", "plum" }
table.sort(words)
local proxy = setmetatable({}, { __index = words, __len = function() return #words end, __newindex = words })
table.insert(proxy, "lime")
note(table.concat(proxy, "+"))
