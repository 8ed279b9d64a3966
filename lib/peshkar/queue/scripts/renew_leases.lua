#!lua flags=allow-oom
-- Renew a worker's leases and the expiry of its streams, and delete idle consumers.
-- KEYS: the worker's streams.
-- ARGV: its consumer name, then a stream key and an entry ID for each leased job.
local consumer = ARGV[1]

for index = 2, #ARGV, 2 do
  -- XCLAIM fails if Redis has lost its data, in which case there is no lease to renew.
  redis.pcall('XCLAIM', ARGV[index], 'workers', consumer, 0, ARGV[index + 1], 'JUSTID')
end
for _, stream_key in ipairs(KEYS) do
  if redis.call('EXPIRE', stream_key, 86400) == 1 then
    for _, fields in ipairs(redis.call('XINFO', 'CONSUMERS', stream_key, 'workers')) do
      local name, pending_count, idle_ms = fields[2], fields[4], fields[6]
      if pending_count == 0 and idle_ms > 600000 then
        redis.call('XGROUP', 'DELCONSUMER', stream_key, 'workers', name)
      end
    end
  end
end
