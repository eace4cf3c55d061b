-- Long strings grow in place and share their parts, which no other string may notice.
-- varies
local function sum(text)
  local total = 0
  for at = 1, #text, 7 do total = (total * 31 + text:byte(at)) % 1000003 end
  return #text .. ":" .. total .. ":" .. text:sub(1, 3) .. text:sub(-3)
end

local text, kept = ("-"):rep(200), {}
for i = 1, 90 do
  if i % 3 == 0 then text = text .. i .. "," elseif i % 3 == 1 then text = i .. text else text = "(" .. text .. ")" end
  if i % 30 == 0 then kept[#kept + 1] = text end
end
print(sum(kept[1]), sum(kept[2]), sum(text)) --> 264:49306:(2830,	334:7474:(5860,	404:309039:(8890,

local left, right, front, other = text .. "left", text .. "right", "front" .. text, "other" .. text
print(sum(left), sum(right), sum(front), sum(other), sum(text)) --> 408:580284:(88eft	409:580285:(88ght	409:953393:fro90,	409:913644:oth90,	404:309039:(8890,
local inner = left:sub(3, -3)
print(sum(inner .. "!"), sum("!" .. inner), sum(left), sum(left .. left), sum(left .. "")) --> 405:737213:8(8le!	405:996751:!8(,le	408:580284:(88eft	816:222981:(88eft	408:580284:(88eft

local copy = table.concat { text }
print(copy == text, ({ [copy] = "found" })[text], text < left, (left:find("left$")), #left:upper()) --> true	found	true	405	408
print(tonumber((" "):rep(300) .. "1" .. "2" .. " "), load(("do end "):rep(50) .. "return " .. "7" .. "")()) --> 12	7

local rest = left
left, right, front, other, text, kept, inner = nil
while #rest > 250 do rest = rest:sub(9) end
collectgarbage()
print(sum(rest)) --> 248:443132:---eft
