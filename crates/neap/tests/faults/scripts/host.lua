local function work()
  local held <close> = guard()
  return table.concat(split "a b c d", "-")
end
note(plainly(work), later(work), on_fiber(work))
note(on_fiber(function() task.sleep(0.001) return on_fiber(function() return later(work) .. plainly(work) end) end))
task.scope(function(scope)
  scope:spawn(on_fiber, work)
  scope:spawn(later, work)
end)
note(task.timeout(0.001, on_fiber, function() task.sleep(math.huge) end))
for _, through in ipairs { plainly, later, on_fiber } do
  local _, problem = pcall(through, function() local held <close> = guard() error "planned" end)
  planned(false, tostring(problem))
end
print(work(), 1.5)
