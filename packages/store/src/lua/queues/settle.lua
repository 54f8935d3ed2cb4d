#!lua
-- Ends a training of wait models. It is void if jobs were forgotten meanwhile, or a later training has ended.
-- @include guard
-- @key queueState
-- @key waitModels
-- @arg epoch
-- @arg through  The last change that the trainer knew.
-- Then for each cluster: its name, and its new model, or nothing to delete the one that it has.

local stored = redis.call('HMGET', queueState, 'epoch', 'trainedThrough')
if stored[1] ~= epoch or tonumber(stored[2] or 0) > tonumber(through) then return end
redis.call('HSET', queueState, 'trainedThrough', through)
while hasMore() do
  local cluster, model = takeMany(2)
  if model == '' then
    redis.call('HDEL', waitModels, cluster)
    redis.call('HDEL', queueState, 'model:' .. cluster)
  else
    redis.call('HSET', waitModels, cluster, model)
    redis.call('HSET', queueState, 'model:' .. cluster, through)
  end
end
