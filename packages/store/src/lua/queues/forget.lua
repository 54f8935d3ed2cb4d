#!lua flags=allow-oom
-- Deletes jobs and the wait models, which have learned from them. Every replica then starts over.
-- @include guard
-- @include queues
-- @key waitModels
-- Then the jobs.

while hasMore() do dropJob(take()) end
for _, cluster in ipairs(redis.call('HKEYS', waitModels)) do redis.call('HDEL', queueState, 'model:' .. cluster) end
redis.call('DEL', waitModels)
redis.call('HDEL', queueState, 'trainedThrough')
redis.call('HINCRBY', queueState, 'epoch', 1)
