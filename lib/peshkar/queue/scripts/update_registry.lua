#!lua flags=allow-oom
-- Set the expiry times of registry entries. Only Redis's clock is used.
-- KEYS: the registry.
-- ARGV: pairs of an encoded entry and its lifetime in ms. A lifetime of 0 deletes the entry.
local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)

for index = 1, #ARGV, 2 do
  redis.call('ZADD', KEYS[1], now_ms + ARGV[index + 1], ARGV[index])
end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now_ms)
redis.call('EXPIRE', KEYS[1], 86400)
