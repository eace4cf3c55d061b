local object, i = ...
object:method(1, ...)
object:a_method_name_that_is_too_long_to_be_a_short_string()
object[i], i = f()
local a, b, c = (f())
return object[1], f "text"
