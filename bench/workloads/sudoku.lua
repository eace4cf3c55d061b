-- Solves puzzles by propagation and search, over sets of candidates that are copied at each guess.
local ROUNDS = math.ceil(12 * tonumber((...) or 1))

local peers = {}
for cell = 0, 80 do
  local row, column, list = math.floor(cell / 9), cell % 9, {}
  for other = 0, 80 do
    local r, c = math.floor(other / 9), other % 9
    local shares_box = r - r % 3 == row - row % 3 and c - c % 3 == column - column % 3
    if other ~= cell and (r == row or c == column or shares_box) then list[#list + 1] = other end
  end
  peers[cell] = list
end

local function eliminate(board, cell, digit)
  local digits = board[cell]
  if not digits:find(digit, 1, true) then return true end
  digits = digits:gsub(digit, "")
  board[cell] = digits
  if #digits == 1 then
    for _, peer in ipairs(peers[cell]) do
      if not eliminate(board, peer, digits) then return false end
    end
  end
  return #digits > 0
end

local function assign(board, cell, digit)
  for other in board[cell]:gmatch "." do
    if other ~= digit and not eliminate(board, cell, other) then return nil end
  end
  return board
end

local guesses = 0
local function search(board)
  if not board then return nil end
  local best
  for cell = 0, 80 do
    if #board[cell] > 1 and (not best or #board[cell] < #board[best]) then best = cell end
  end
  if not best then return board end
  for digit in board[best]:gmatch "." do
    local copy = {}
    for cell, digits in pairs(board) do copy[cell] = digits end
    guesses = guesses + 1
    local solved = search(assign(copy, best, digit))
    if solved then return solved end
  end
end

local checksum = 0
for round = 1, ROUNDS * 30 do
  local board = {}
  for cell = 0, 80 do board[cell] = "123456789" end
  for cell = round % 4, 80, 4 + round % 3 do
    local row = math.floor(cell / 9)
    assign(board, cell, string.format("%d", (row * 3 + math.floor(row / 3) + cell + round) % 9 + 1))
  end
  checksum = (checksum * 31 + tonumber(table.concat(search(board), "", 1, 8))) % 1000000007
end
print(string.format("sudoku %d", checksum + guesses))
