#!lua
-- Adds reports to their jobs. A job takes each step once, so a repeat changes nothing.
-- @include guard
-- @include queues
-- @arg maxOpen
-- @arg maxEnded
-- @arg endedStep
-- Then for each report: its job, its step, its time, "1" if it can begin a job's record, and its JSON.

-- Changes are numbered by the clock, so that those after a loss of data are still new to every replica.
local seconds, microseconds = unpack(redis.call('TIME'))
local change = math.max(tonumber(redis.call('HGET', queueState, 'head') or 0), seconds * 1e6 + microseconds)
local hasChanged = false

while hasMore() do
  local job, step, time, showsWait, report = takeMany(5)
  -- A record has a line for each step: a line break, the step's digit, and the report.
  local record = redis.call('HGET', queueJobs, job)
  if (record or showsWait == '1') and not string.find(record or '', '\n' .. step, 1, true) then
    change, hasChanged = change + 1, true
    redis.call('HSET', queueJobs, job, (record or '') .. '\n' .. step .. report)
    redis.call('ZADD', queueChanges, change, job)
    if step == endedStep then
      redis.call('ZREM', openJobs, job)
      redis.call('ZADD', endedJobs, time, job)
    elseif not record then
      redis.call('ZADD', openJobs, time, job)
    end
  end
end
if not hasChanged then return end

redis.call('HSET', queueState, 'head', change)
redis.call('HSETNX', queueState, 'epoch', change)
for set, most in pairs({ [openJobs] = maxOpen, [endedJobs] = maxEnded }) do
  for _, job in ipairs(redis.call('ZRANGE', set, 0, -most - 1)) do dropJob(job) end
end
