#!lua
-- Enqueue a job unless it already exists. Returns 0 if the queue is full, and otherwise 1.
-- The stream entry contains only the job key, so the payload can expire or be deleted separately.
-- A negative max_depth means no limit.
local job_key, stream_key = KEYS[1], KEYS[2]
local payload, reply_key, max_depth, lifetime_ms = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

if redis.call('EXISTS', job_key) == 1 then return 1 end
if max_depth >= 0 and redis.call('XLEN', stream_key) >= max_depth then return 0 end
if redis.call('EXISTS', stream_key) == 0 then
  redis.call('XGROUP', 'CREATE', stream_key, 'workers', '0', 'MKSTREAM')
end
local entry_id = redis.call('XADD', stream_key, '*', 'job', job_key)
redis.call('HSET', job_key,
           'payload', payload, 'reply', reply_key, 'stream', stream_key, 'entry', entry_id)
redis.call('PEXPIRE', job_key, lifetime_ms)
redis.call('EXPIRE', stream_key, 86400)
return 1
