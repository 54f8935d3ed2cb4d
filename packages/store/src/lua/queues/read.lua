#!lua flags=no-writes
-- The next jobs that changed.
-- @include queues
-- @arg after
-- @arg count
--
-- Returns { the state's fields and values, the jobs' records, the number of the last change among them }.

local changes = redis.call('ZRANGE', queueChanges, '(' .. after, '+inf', 'BYSCORE', 'LIMIT', 0, count, 'WITHSCORES')
local records = {}
for at = 1, #changes, 2 do records[#records + 1] = redis.call('HGET', queueJobs, changes[at]) end
return { redis.call('HGETALL', queueState), records, changes[#changes] or after }
