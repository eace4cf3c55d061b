-- An HTTP server with a time limit per request: neap examples/http_server.lua [port [seconds]]
-- Try /hello, /sleep, /spin and /stats. A handler that never ends costs its own request and no other.
local net, signal, task = require "neap.net", require "neap.signal", require "neap.task"

local PORT, REQUEST_SECONDS = tonumber(arg[1]) or 8080, tonumber(arg[2]) or 1
local IDLE_SECONDS, MAX_LINE, MAX_HEADERS, MAX_BODY = 60, 8192, 100, 1 << 20
local open = 0

local handlers = {
  ["/hello"] = function() return "Hello, World!\n" end,
  ["/echo"] = function(request) return request.body end,
  ["/sleep"] = function() task.sleep(3600) end,
  ["/spin"] = function() while true do end end,
  ["/stats"] = function() return ("%d connections, %d KiB\n"):format(open, collectgarbage("count") // 1) end,
}

-- The rest of the request that starts with `line`, or nil if it is malformed.
local function read_request(connection, line)
  local path, version = line:match("^%u+ (%S+) HTTP/(1%.[01])\r?$")
  if not path then return nil end
  local headers = {}
  for _ = 1, MAX_HEADERS do
    line = connection:read()
    if line == "\r" or line == "" then
      local length = tonumber((headers["content-length"] or "0"):match("^%d+$") or "")
      if not length or length > MAX_BODY or headers["transfer-encoding"] then return nil end
      local body = length > 0 and connection:read(length) or ""
      local is_last = version == "1.0" or headers.connection == "close"
      return #body == length and { path = path, headers = headers, body = body, is_last = is_last } or nil
    end
    local name, value = (line or ""):match("^([^:]+):[ \t]*([^\r]*)")
    if not name then return nil end
    headers[name:lower()] = value
  end
end

-- Gives a status, a body, and whether the connection can take another request.
local function answer(connection, line)
  local request = read_request(connection, line)
  if not request then return "400 Bad Request", "bad request\n", false end
  local handler = handlers[request.path]
  if not handler then return "404 Not Found", "not found\n", not request.is_last end
  return "200 OK", handler(request), not request.is_last
end

local function serve(connection)
  local _ <close> = connection:limit(MAX_LINE)
  repeat
    local came, line = task.timeout(IDLE_SECONDS, connection.read, connection)
    if not (came and line) then return end
    local in_time, status, body, goes_on = task.timeout(REQUEST_SECONDS, answer, connection, line)
    if not in_time then status, body, goes_on = "503 Service Unavailable", "out of time\n", false end
    local head = ("HTTP/1.1 %s\r\nContent-Length: %d\r\n%s\r\n"):format(status, #body, goes_on and "" or "Connection: close\r\n")
    local wrote, ok = task.timeout(REQUEST_SECONDS, connection.write, connection, head, body)
  until not (wrote and ok and goes_on)
end

local listener = assert(net.listen("127.0.0.1", PORT))
local stop = signal.listen("INT", "TERM")
print("listening on port " .. listener:port())

task.daemon(function()
  while true do
    local connection, why = listener:accept()
    if connection then
      task.daemon(function()
        open = open + 1
        local _ <close> = setmetatable({}, { __close = function() open = open - 1 end })
        serve(connection)
      end)
    else
      -- Usually there are too many files open, until some clients leave.
      io.stderr:write("cannot accept: ", why, "\n")
      task.sleep(0.1)
    end
  end
end)

-- The daemons are cancelled when the main task ends, and each closes its connection.
print("stopping on SIG" .. stop:recv())
