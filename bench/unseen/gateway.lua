-- An API gateway with routes, middleware, an LRU cache and rate limits, in a proxy operator's style: closure objects.
local REQUESTS = math.ceil(270000 * tonumber((...) or 1))

local function new_cache(capacity, lifetime)
  local entries, size, ring = {}, 0, {}
  ring.newer, ring.older = ring, ring
  local function unlink(entry) entry.newer.older, entry.older.newer = entry.older, entry.newer end
  local function promote(entry)
    entry.older, entry.newer = ring.older, ring
    ring.older.newer = entry
    ring.older = entry
  end
  local function evict(entry)
    unlink(entry)
    entries[entry.key], size = nil, size - 1
  end
  return {
    get = function(key, now)
      local entry = entries[key]
      if not entry then return nil, "miss" end
      if entry.expires < now then
        evict(entry)
        return nil, "expired"
      end
      unlink(entry)
      promote(entry)
      return entry.value, "hit"
    end,
    set = function(key, value, now)
      if entries[key] then evict(entries[key]) elseif size == capacity then evict(ring.newer) end
      entries[key], size = { key = key, value = value, expires = now + lifetime }, size + 1
      promote(entries[key])
    end,
  }
end

local function new_bucket(rate, burst)
  local tokens, updated = burst, 0
  return function(now)
    tokens, updated = math.min(burst, tokens + (now - updated) * rate), now
    if tokens < 1 then return false, math.ceil((1 - tokens) / rate) end
    tokens = tokens - 1
    return true
  end
end

local function reply(status, body, headers) return { status = status, body = body, headers = headers or {} } end

local function new_router()
  local root, router = { children = {}, handlers = {} }, {}
  function router.add(method, path, handler)
    local node = root
    for segment in path:gmatch("[^/]+") do
      local parameter = segment:match("^:(.+)")
      local key = parameter and "*" or segment
      node.children[key] = node.children[key] or { children = {}, handlers = {}, parameter = parameter }
      node = node.children[key]
    end
    node.handlers[method] = handler
  end
  function router.dispatch(request)
    local node, parameters = root, {}
    for segment in request.path:gmatch("[^/]+") do
      node = node.children[segment] or node.children["*"]
      if not node then return reply(404, "no such route") end
      if node.parameter then parameters[node.parameter] = segment end
    end
    local handler = node.handlers[request.method]
    return handler and handler(parameters, request) or reply(405, "method not allowed")
  end
  return router
end

local function chain(middleware, ...)
  if select("#", ...) == 0 then return middleware end
  local proceed = chain(...)
  return function(request) return middleware(request, proceed) end
end

local function recover(request, proceed)
  local succeeded, result = pcall(proceed, request)
  return succeeded and result or reply(result.status, result.reason)
end

local function authenticate(request, proceed)
  request.client = (request.headers.authorization or ""):match("^Bearer (%w+)$")
  if not request.client then error({ status = 401, reason = "token required" }) end
  return proceed(request)
end

local buckets = {}
local function throttle(request, proceed)
  buckets[request.client] = buckets[request.client] or new_bucket(1 / 64, 5)
  local allowed, delay = buckets[request.client](request.time)
  if not allowed then return reply(429, "slow down", { ["retry-after"] = string.format("%d", delay) }) end
  return proceed(request)
end

local cache = new_cache(400, 3000)
local function remember(request, proceed)
  if request.method ~= "GET" then return proceed(request) end
  local response, outcome = cache.get(request.path, request.time)
  if not response then
    response = proceed(request)
    if response.status == 200 then cache.set(request.path, response, request.time) end
  end
  response.headers["x-cache"] = outcome
  return response
end

local router = new_router()
for _, resource in ipairs({ "albums", "artists", "playlists" }) do
  router.add("GET", "/v1/" .. resource .. "/:id", function(parameters)
    return reply(200, string.format('{"kind":"%s","id":%s}', resource, parameters.id), { etag = parameters.id })
  end)
  router.add("GET", "/v1/" .. resource .. "/:id/tracks", function(parameters)
    return reply(200, "[" .. string.rep("{},", tonumber(parameters.id) % 9) .. "{}]")
  end)
  router.add("PUT", "/v1/" .. resource .. "/:id", function(_, request) return reply(202, request.client) end)
end

local seed, checksum = 8080, 0
local function random(limit)
  seed = seed * 48271 % 2147483647
  return seed % limit + 1
end

local application = chain(recover, authenticate, throttle, remember, router.dispatch)
local prefixes = { "/v1/albums/", "/v1/albums/", "/v1/artists/", "/v1/playlists/", "/v0/albums/" }
for time = 1, REQUESTS do
  local path = prefixes[random(#prefixes)] .. random(random(300)) .. (random(4) == 1 and "/tracks" or "")
  local headers = { accept = "application/json" }
  if random(40) > 1 then headers.authorization = "Bearer client" .. random(random(150)) end
  local method = random(8) == 1 and "PUT" or "GET"
  local response = application({ method = method, path = path, headers = headers, time = time })
  local size = #response.body
  for name, value in pairs(response.headers) do size = size + #name + #value end
  checksum = (checksum * 31 + response.status + size) % 1000000007
end
print(string.format("gateway %d", checksum))
