local date = { year = 2023, month = 14, day = 30, min = "-1" }
local time = os.time(date)
print(date.year, date.month, date.day, date.hour, date.min, date.sec, date.yday, date.wday) --> 2024	3	1	11	59	0	61	6
print(os.time(os.date("*t", time)) == time, os.difftime(time, time + 5), math.type(os.time()), math.type(os.clock())) --> true	-5.0	integer	float
print(pcall(os.time, { year = 2000 })) --> false	field 'month' missing in date table
print(pcall(os.time, { year = 2000, month = 1.5 })) --> false	field 'month' is not an integer
print(pcall(os.time, { year = math.mininteger })) --> false	field 'year' is out-of-bound

local written = {}
local proxy = setmetatable({}, {
  __index = function(_, name) return date[name] end,
  __newindex = function(_, name) written[#written + 1] = name end,
})
print(os.time(proxy) == time, table.concat(written, " ")) --> true	year month day hour min sec yday wday isdst
