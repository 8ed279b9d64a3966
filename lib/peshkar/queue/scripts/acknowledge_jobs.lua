#!lua flags=allow-oom
-- Acknowledge and delete jobs, and publish their results. Without results, this cancels the jobs.
-- KEYS: the job keys.
-- ARGV: the lifetime of a reply list in ms, then optionally one encoded result for each job.
local lifetime_ms = ARGV[1]

for index, job_key in ipairs(KEYS) do
  local reply_key, stream_key, entry_id =
    unpack(redis.call('HMGET', job_key, 'reply', 'stream', 'entry'))
  -- A missing job was cancelled, or completed by a worker that reclaimed it.
  if reply_key then
    redis.call('XACK', stream_key, 'workers', entry_id)
    redis.call('XDEL', stream_key, entry_id)
    redis.call('DEL', job_key)
    if ARGV[index + 1] then
      redis.call('RPUSH', reply_key, ARGV[index + 1])
      redis.call('PEXPIRE', reply_key, lifetime_ms)
    end
  end
end
