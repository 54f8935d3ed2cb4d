#!lua
-- Ends a training, and publishes its model if it made one.
-- @arg task
-- @arg token
-- @arg verdict
-- Then, for a model: its version, its bytes, its summary, the fold's notice, and the line for the log of changes.
-- Then, after a backtest: what it predicted for the latest runs.
--
-- Returns 0, with nothing written, if the claim is void.
-- @include guard
-- @include inbox
-- @include training
-- @include models

if redis.call('HGET', trainingClaims, task) ~= token then return 0 end
redis.call('HDEL', trainingClaims, task)
redis.call('HDEL', activeTraining, task)
if redis.call('HEXISTS', pendingTraining, task) == 0 then redis.call('HDEL', trainingRequests, task) end
redis.call('HSET', models, 'verdict', verdict)
redis.call('HDEL', models, 'refitThrough')
if hasMore() then
  local version, bytes, summary, notice, change = takeMany(5)
  redis.call('HSET', models, 'model:' .. version, bytes, 'summary:' .. version, summary, 'serving', version, 'latest', version)
  logChange(change)
  append(notice, 1)
end
if hasMore() then redis.call('HSET', models, 'rescored', take()) end
return 1
