-- A spreadsheet that tracks dependencies and recalculates lazily: proxies by __index and __newindex, sets, varargs.
local EDITS = math.ceil(5500 * tonumber((...) or 1))
local unpack = table.unpack or unpack
local ROWS = 60

local function newSheet()
  local cells, evaluating, sheet = {}, {}, {}

  local function cellAt(address)
    local cell = cells[address]
    if not cell then
      cell = { value = 0, readers = {}, sources = {} }
      cells[address] = cell
    end
    return cell
  end

  local function invalidate(cell)
    for reader in pairs(cell.readers) do
      if not reader.stale then
        reader.stale = true
        invalidate(reader)
      end
    end
  end

  local function recalculate(cell)
    for _, source in ipairs(cell.sources) do source.readers[cell] = nil end
    cell.sources = {}
    table.insert(evaluating, cell)
    cell.value = cell.formula(sheet)
    table.remove(evaluating)
    cell.stale = false
  end

  return setmetatable(sheet, {
    __index = function(_, address)
      local cell, reader = cellAt(address), evaluating[#evaluating]
      if reader and not cell.readers[reader] then
        cell.readers[reader] = true
        table.insert(reader.sources, cell)
      end
      if cell.stale then recalculate(cell) end
      return cell.value
    end,
    __newindex = function(_, address, content)
      local cell = cellAt(address)
      if type(content) == "function" then
        cell.formula, cell.stale = content, true
      else
        cell.formula, cell.stale, cell.value = nil, false, content
      end
      invalidate(cell)
    end,
    __call = function(self, range)
      local column, first, last = range:match("^(%u)(%d+):%u(%d+)$")
      local values = {}
      for row = tonumber(first), tonumber(last) do values[#values + 1] = self[column .. row] end
      return unpack(values)
    end,
  })
end

local function sum(...)
  local total = 0
  for _, value in ipairs({ ... }) do total = total + value end
  return total
end

local function average(...) return sum(...) / select("#", ...) end

local function median(...)
  local values = { ... }
  table.sort(values)
  return values[math.ceil(#values / 2)]
end

local budget = newSheet()
budget.T1 = 20
for row = 1, ROWS do
  budget["A" .. row] = row % 9 + 1
  budget["B" .. row] = 100 + row * 17 % 230
  budget["C" .. row] = function(sheet) return sheet["A" .. row] * sheet["B" .. row] end
  budget["D" .. row] = function(sheet)
    local net = sheet["C" .. row]
    return net > 1500 and net + math.floor(net * sheet.T1 / 100) or net
  end
  budget["E" .. row] = function(sheet) return sheet["D" .. row] + (row > 1 and sheet["E" .. row - 1] or 0) end
  budget["F" .. row] = function(sheet) return average(sheet(("D%d:D%d"):format(math.max(1, row - 6), row))) end
end
budget.S1 = function(sheet) return math.max(sheet("F1:F" .. ROWS)) end
budget.S2 = function(sheet) return median(sheet("D1:D" .. ROWS)) end
budget.S3 = function(sheet) return sheet["E" .. ROWS] - sum(sheet("C1:C" .. ROWS)) end

local state, checksum = 4711, 0
for edit = 1, EDITS do
  state = state * 48271 % 2147483647
  local row = state % ROWS + 1
  if edit % 25 == 0 then
    budget.T1 = 5 + state % 20
  elseif edit % 2 == 0 then
    budget["A" .. row] = state % 13
  else
    budget["B" .. row] = 50 + state % 401
  end
  checksum = (checksum * 31 + math.floor(budget.S1) + budget.S2 + budget.S3) % 1000000007
end
print(string.format("spreadsheet %d", checksum))
