#!lua flags=allow-oom
-- Claim jobs for a worker. Returns rows of {stream index, entry ID, job key, attempts, payload}.
-- KEYS: the streams, in order of preference.
-- ARGV: the consumer name, the maximum total payload in bytes, and the lease in ms. If the entry ID
--       and job key from a blocking XREADGROUP follow, only that job is loaded.
local consumer, remaining_bytes, lease_ms = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local claimed_jobs = {}

local function load_job(stream_index, entry_id, job_key)
  local payload = redis.call('HGET', job_key, 'payload')
  if payload then
    local attempt_count = redis.call('HINCRBY', job_key, 'attempts', 1)
    table.insert(claimed_jobs, {stream_index, entry_id, job_key, attempt_count, payload})
    remaining_bytes = remaining_bytes - #payload
  else -- The job has expired, because its gateway stopped renewing it.
    redis.call('XACK', KEYS[stream_index], 'workers', entry_id)
    redis.call('XDEL', KEYS[stream_index], entry_id)
  end
end

local function reclaim_abandoned_job(stream_index, stream_key)
  local cursor = '0-0'
  repeat
    local reply =
      redis.call('XAUTOCLAIM', stream_key, 'workers', consumer, lease_ms, cursor, 'COUNT', 1)
    local entry = reply[2][1]
    cursor = reply[1]
    if entry then load_job(stream_index, entry[1], entry[2][2]) end
  until claimed_jobs[1] or cursor == '0-0'
end

local function read_new_jobs(stream_index, stream_key)
  while true do
    local reply = redis.call('XREADGROUP', 'GROUP', 'workers', consumer, 'COUNT', 1,
                             'STREAMS', stream_key, '>')
    if not reply then return end
    local entry = reply[1][2][1]
    load_job(stream_index, entry[1], entry[2][2])
    local next_entry = redis.call('XRANGE', stream_key, '(' .. entry[1], '+', 'COUNT', 1)[1]
    if claimed_jobs[1] and next_entry
        and redis.call('HSTRLEN', next_entry[2][2], 'payload') > remaining_bytes then
      return
    end
  end
end

if ARGV[4] then
  load_job(1, ARGV[4], ARGV[5])
  return claimed_jobs
end
for _, stream_key in ipairs(KEYS) do
  if redis.call('EXISTS', stream_key) == 0 then
    redis.call('XGROUP', 'CREATE', stream_key, 'workers', '0', 'MKSTREAM')
    redis.call('EXPIRE', stream_key, 86400)
  end
end
for _, claim_from_stream in ipairs({reclaim_abandoned_job, read_new_jobs}) do
  for stream_index, stream_key in ipairs(KEYS) do
    if redis.call('XLEN', stream_key) > 0 then claim_from_stream(stream_index, stream_key) end
    if claimed_jobs[1] then return claimed_jobs end
  end
end
return claimed_jobs
