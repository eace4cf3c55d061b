-- An HTTP server on every core: neap examples/every_core.lua [port]
-- Each isolate accepts from the same listener. Try /primes/100000.
local isolate, net, signal, task = require "neap.isolate", require "neap.net", require "neap.signal", require "neap.task"

local REQUEST_SECONDS = 5

local function count_primes(limit)
  local count = 0
  for number = 2, limit do
    local divisor = 2
    while divisor * divisor <= number and number % divisor ~= 0 do divisor = divisor + 1 end
    if divisor * divisor > number then count = count + 1 end
  end
  return count
end

local function answer(line)
  local limit = math.tointeger(line:match("^GET /primes/(%d+) "))
  if not limit then return "404 Not Found", "try /primes/100000" end
  local in_time, count = task.timeout(REQUEST_SECONDS, count_primes, limit)
  if not in_time then return "503 Service Unavailable", "out of time" end
  return "200 OK", count
end

-- It runs in an isolate, with its own copies of the functions above. It ends once the listener is closed.
local function work(name, listener)
  local served = 0
  local function serve(connection)
    local _ <close> = connection
    for line in connection:lines() do
      repeat local header = connection:read() until header == nil or header == "\r"
      local status, result = answer(line)
      local body = ("%s, from isolate %d\n"):format(result, name)
      served = served + 1
      connection:write(("HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n"):format(status, #body), body)
    end
  end
  while true do
    local connection, why = listener:accept()
    if why == "closed" then return served end
    if connection then task.daemon(serve, connection) else task.sleep(0.1) end
  end
end

local listener = assert(net.listen("127.0.0.1", tonumber(arg[1]) or 8080))
local stop, workers = signal.listen("INT", "TERM"), {}
for name = 1, isolate.workers() do workers[name] = isolate.spawn(work, { memory = 256 << 20 }, name, listener) end
print(("%d isolates are listening on port %d"):format(#workers, listener:port()))

stop:recv()
listener:close()
for name, worker in ipairs(workers) do print(("isolate %d served %d requests"):format(name, worker:join())) end
