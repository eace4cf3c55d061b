-- fails: attempt to index a nil value (field 'inner')
local config = {}
print("before") --> before
print(config.inner.value)
