local TIME = 951827696
print(os.date("!%Y-%m-%d %H:%M:%S %j %a %b %Ey %Od %%", TIME)) --> 2000-02-29 12:34:56 060 Tue Feb 00 29 %
print(os.date("!%c", 0), os.date("!%Y", -60000000000), os.date("!%Y", 1 << 40)) --> Thu Jan  1 00:00:00 1970	68	36812
local date = os.date("!*t", TIME)
print(date.year, date.month, date.day, date.hour, date.min, date.sec, date.yday, date.wday, date.isdst) --> 2000	2	29	12	34	56	60	3	false
print(os.date("!" .. ("%d\0"):rep(500), TIME) == ("29\0"):rep(500)) --> true
print(pcall(os.date, "%Qx")) --> false	bad argument #1 to 'os.date' (invalid conversion specifier '%Qx')
print(pcall(os.date, "%Y", 1 << 60)) --> false	date result cannot be represented in this installation
