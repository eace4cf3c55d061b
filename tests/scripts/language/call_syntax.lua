local function first(x) return x end
print(first "short", first [[long]], first { "table" }[1], first(first)(first) "chained")
--> short	long	table	chained

local app = { model = { name = "model" } }
function app.model.describe(prefix) return prefix .. "plain" end
function app.model:rename(name) self.name = name return self end
function app.model:count(...) return self.name, select("#", ...) end
print(app.model.describe "a ", app.model:rename "b":rename "c".name, app.model.rename({}, "d").name)
--> a plain	c	d
print(app.model:count(nil, nil)) --> c	2
print(("%d-%s"):format(1, "x"), ("abc"):upper():sub(2)) --> 1-x	BC
