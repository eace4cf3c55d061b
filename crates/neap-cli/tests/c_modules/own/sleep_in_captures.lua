local lpeg, task = require "lpeg", require "neap.task"
local inside, most, tasks = 0, 0, {}
local word = lpeg.Cmt(lpeg.R "09" ^ 1, function(_, _, digits)
  inside = inside + 1
  most = math.max(most, inside)
  task.sleep(1)
  inside = inside - 1
  return true, tonumber(digits)
end)
local sum = word * "+" * word / function(a, b) return a + b end
for index = 1, 1000 do tasks[index] = task.spawn(sum.match, sum, index .. "+" .. 2 * index) end
for index, each in ipairs(tasks) do assert(each:join() == 3 * index) end
assert(most == 1000 and inside == 0)
