#!lua flags=allow-oom
-- Returns the unexpired entries of the registry, KEYS[1].
-- The flag no-writes is omitted so that a replica, which cannot serve jobs, refuses this script.
local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)

return redis.call('ZRANGE', KEYS[1], '(' .. now_ms, '+inf', 'BYSCORE')
