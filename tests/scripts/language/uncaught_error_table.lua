-- fails: (error object is a table value)
print("before") --> before
error({})
