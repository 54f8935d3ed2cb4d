#!lua
-- Takes what is due for a task type, and whatever a crashed trainer left unfinished. Under a hold, that is nothing,
-- unless an upgrade has left the held model to be fitted again.
-- @key heldModels
-- @key models
-- @arg task
-- @arg token
--
-- Returns nothing, or { reason, request, serving version, latest version, the last ordinal to learn }.
-- @include guard
-- @include training
-- @include backlog

local isHeld = redis.call('HEXISTS', heldModels, task) == 1
local throughOrdinal = isHeld and redis.call('HGET', models, 'refitThrough')
if isHeld and not throughOrdinal then cancelTraining(task) end
local pending = redis.call('HGET', pendingTraining, task)
if pending == 'backlog' and not takesBacklog() and redis.call('HEXISTS', activeTraining, task) == 0 then return nil end
if pending then
  mergeReason(activeTraining, task, pending)
  redis.call('HDEL', pendingTraining, task)
end
local reason = redis.call('HGET', activeTraining, task)
if not reason then return nil end
redis.call('HSET', trainingClaims, task, token)
local serving, latest = unpack(redis.call('HMGET', models, 'serving', 'latest'))
return { reason, redis.call('HGET', trainingRequests, task), serving, latest, throughOrdinal }
