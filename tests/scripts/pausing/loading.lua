-- flags: --slice 500 --clock virtual
local beside = dofile("support/beside.lua")
local source = ("x = 1 "):rep(2000) .. "return 42"
local dumped = string.dump(load(source))
local function run(has_run, chunk) print(has_run, chunk()) end

run(beside(nil, load, source)) --> true	42
run(beside(nil, load, dumped)) --> true	42
run(beside(nil, load, string.dump(load(("x = function() end "):rep(300) .. "return 42")))) --> true	42
run(beside(nil, load, ((" "):rep(500) .. "return 42"):gmatch("."))) --> true	42
print(beside(nil, load, dumped:sub(1, -2))) --> true	nil

local path = os.tmpname()
assert(io.open(path, "w")):write(source):close()
run(beside(nil, loadfile, path)) --> true	42
print(beside(nil, dofile, path)) --> true	42

local missing = ("missing/?;"):rep(20)
local has_run, found = beside(nil, package.searchpath, "x", missing .. path)
print(has_run, found == path) --> true	true
print(beside(nil, package.searchpath, ("."):rep(1000), "missing/?")) --> true	nil
print(beside(nil, package.searchpath, "", ("?"):rep(1000))) --> true	nil
package.path = missing .. path
print(beside(nil, require, "module")) --> true	42
os.remove(path)

-- A separator may lie across the end of a portion.
for before = 32760, 32770 do
  local name = ("a"):rep(before)
  assert(select(2, package.searchpath(name .. "<->b", "?", "<->", "/")) == "no file '" .. name .. "/b'")
end
