#!lua flags=no-writes
-- Returns {number of unfinished jobs, age of the oldest job in ms}.
-- KEYS: the streams to count.
local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
local queue_depth, oldest_ms = 0, now_ms

for _, stream_key in ipairs(KEYS) do
  queue_depth = queue_depth + redis.call('XLEN', stream_key)
  local first_entry = redis.call('XRANGE', stream_key, '-', '+', 'COUNT', 1)[1]
  if first_entry then
    oldest_ms = math.min(oldest_ms, tonumber(string.match(first_entry[1], '%d+')))
  end
end
return {queue_depth, now_ms - oldest_ms}
