-- @key queueState
-- @key queueJobs
-- @key queueChanges
-- @key openJobs
-- @key endedJobs

local function dropJob(job)
  redis.call('HDEL', queueJobs, job)
  for _, set in ipairs({ queueChanges, openJobs, endedJobs }) do redis.call('ZREM', set, job) end
end
