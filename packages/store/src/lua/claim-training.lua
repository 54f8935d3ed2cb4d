#!lua
-- Takes what is due for a task type, and whatever a crashed trainer left unfinished. Under a hold, that is nothing.
-- @key heldModels
-- @key models
-- @arg task
-- @arg token
--
-- Returns nothing, or { reason, request, serving version, latest version }.
-- @include guard
-- @include training
-- @include backlog

if redis.call('HEXISTS', heldModels, task) == 1 then cancelTraining(task) end
local pending = redis.call('HGET', pendingTraining, task)
if pending == 'backlog' and not takesBacklog() and redis.call('HEXISTS', activeTraining, task) == 0 then return nil end
if pending then
  mergeReason(activeTraining, task, pending)
  redis.call('HDEL', pendingTraining, task)
end
local reason = redis.call('HGET', activeTraining, task)
if not reason then return nil end
redis.call('HSET', trainingClaims, task, token)
return { reason, redis.call('HGET', trainingRequests, task), unpack(redis.call('HMGET', models, 'serving', 'latest')) }
