#!lua flags=allow-oom
-- Reset the expiry of jobs. Returns the indices of the jobs that no longer exist.
-- KEYS: the job keys.
-- ARGV: their lifetime in ms.
local missing_indices = {}

for index, job_key in ipairs(KEYS) do
  if redis.call('PEXPIRE', job_key, ARGV[1]) == 0 then table.insert(missing_indices, index) end
end
return missing_indices
