-- Timers, cancellations, siblings and other isolates race for each wait. Every number arrives exactly once.
-- skip: stress
-- varies
local isolate, task = require "neap.isolate", require "neap.task"
local COUNT = tonumber(arg[1]) or 300
local one, two, near = isolate.channel(), isolate.channel(1), task.channel()

local function produce(first, ...)
  local number, cases = first, {}
  while number < first + COUNT do
    for index, channel in ipairs { ... } do cases[index] = { channel, number } end
    cases.timeout = number % 3 == 0 and 1e-6 or nil
    local _, sent = task.timeout(number % 5 * 1e-5, task.select, cases)
    if math.type(sent) then number = number + 1 end
  end
end
isolate.spawn(produce, nil, 0, one, two)
isolate.spawn(produce, nil, COUNT, one)
task.spawn(produce, 2 * COUNT, near, one)

local seen, left = {}, 3 * COUNT
local function consume()
  while left > 0 do
    local in_time, case, number = task.timeout(left % 4 * 1e-5, task.select, { one, near, two, timeout = 3e-5 })
    if in_time and case then
      assert(not seen[number])
      seen[number], left = true, left - 1
    end
  end
end
task.scope(function(scope) scope:spawn(consume) scope:spawn(consume) end)
print(left, #two) --> 0	0
