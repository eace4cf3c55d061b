-- For wrk: posts the script that is its first argument, and counts the answers that lack its second.
local threads = {}

function setup(thread)
  threads[#threads + 1] = thread
end

function init(arguments)
  wrk.method, wrk.body, expected, wrong = "POST", arguments[1], arguments[2], 0
end

function response(_, _, body)
  if not body:find(expected, 1, true) then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do failures = failures + thread:get "wrong" end
  print("figures", summary.requests, failures, latency:percentile(50), latency:percentile(99))
end
