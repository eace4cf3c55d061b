local queue, head, tail, sum = {}, 1, 0, 0
for round = 1, 1500 do
  for _ = 1, round % 3 + (round < 100 and 1 or 0) do
    tail = tail + 1
    queue[tail] = tail
  end
  assert(queue[head] == head and queue[head - 1] == nil)
  sum, queue[head], head = sum + queue[head], nil, head + 1
end
local left = 0
for key in pairs(queue) do
  assert(key >= head and key <= tail)
  left = left + 1
end
print(sum, left, tail - head + 1) --> 1125750	99	99

local deque = {}
for i = 0, 100 do deque[i], deque[-i] = i, -i end
for i = -100, 100 do assert(deque[i] == i) end
print(#deque) --> 100

local shifted = {}
for i = 1, 40 do table.insert(shifted, 1, i) end
for _ = 1, 35 do table.insert(shifted, table.remove(shifted, 1)) table.remove(shifted) end
print(table.concat(shifted, " ")) --> 5 4 3 2 1
